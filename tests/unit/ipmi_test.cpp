#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "rh-read/ipmi/fru.hpp"
#include "rh-read/ipmi/sel.hpp"
#include "rh-read/ipmi/verdict.hpp"

namespace rh::reader::ipmi {
namespace {

using readings::Health;
using rmcp::join;
using rmcp::low_byte;

// Small values are common, so that types, offsets and lengths often make sense.
Bytes noise(std::mt19937& random, std::size_t size) {
  Bytes bytes(size);
  for (Byte& byte : bytes) byte = low_byte(random() % 3 == 0 ? random() % 10 : random());
  return bytes;
}

Bytes noisy_record(std::mt19937& random) {
  Bytes record = noise(random, random() % 2 == 0 ? 64 : random() % 70);
  if (record.size() < 14) return record;
  record[3] = low_byte(1 + random() % 3);
  if (random() % 2 == 0) record[13] = kThresholdType;
  if (random() % 4 != 0) record[5] = rmcp::kBmcAddress, record[6] = 0;
  return record;
}

bool is_utf8(const std::string& text) {
  return text::repair_utf8(text) == text;
}

TEST(Ipmi, ConversionsMatchWorkedExamples) {
  const auto value = [](Conversion conversion, Byte raw) {
    return SensorRecord{.conversion = conversion}.value_of(raw);
  };
  using Format = Conversion::Format;
  const Bytes identity{1, 0, 0, 0, 0, 0};
  EXPECT_EQ(value({Format::twos_complement, 0, identity}, 0xF6), -10);
  EXPECT_EQ(value({Format::ones_complement, 0, identity}, 0xF6), -9);
  EXPECT_EQ(value({Format::plain, 0, {0x3F, 0, 5, 0, 0, 0xD1}}, 0xBE), 12.02);
  EXPECT_EQ(value({Format::plain, 0, {1, 0, 0x80, 0xC0, 0, 0}}, 0x98), 24);
  EXPECT_EQ(value({Format::plain, 7, {1, 0, 0, 0, 0, 0xA0}}, 0xC8), 5000);
  EXPECT_EQ(value({Format::plain, 7, identity}, 0), std::nullopt);
  EXPECT_EQ(value({Format::plain, 0x70, identity}, 1), std::nullopt) << "its factors were not read";
}

TEST(Ipmi, AnySensorRecordAndReplyGiveFiniteNumbersOrNone) {
  std::mt19937 random(1);
  int numbers = 0;
  for (int round = 0; round < 10'000; ++round) {
    for (const SensorRecord& record :
         decode_sdr(noisy_record(random)).value_or(std::vector<SensorRecord>{})) {
      Sample sample{{"", random() % 8 == 0 ? low_byte(random()) : Byte{0}, noise(random, random() % 6)},
                    record.limits};
      sample.factors[low_byte(rmcp::number_at(sample.reading.data, 0))] = noise(random, random() % 8);
      const readings::Sensor sensor = interpret(record, sample).sensor;
      for (const readings::Number& number : {sensor.reading, sensor.lower_critical, sensor.upper_critical})
        ASSERT_TRUE(std::isfinite(number.value_or(0)));
      ASSERT_TRUE(!sensor.name.empty() && is_utf8(sensor.name));
      const bool valid = sample.reading.has(2) && (sample.reading.data[1] & 0x60) == 0x40;
      ASSERT_TRUE(valid || (!sensor.reading && sensor.health == Health::unknown));
      numbers += sensor.reading ? 1 : 0;
    }
  }
  EXPECT_GT(numbers, 30) << "the noise no longer reaches the arithmetic";
}

TEST(Ipmi, AnyLogEntryGivesASentenceAndNoDateIn1970) {
  std::mt19937 random(2);
  for (int round = 0; round < 10'000; ++round) {
    const Bytes record = noisy_record(random);
    const std::vector<SensorRecord> sensors = decode_sdr(record).value_or(std::vector<SensorRecord>{});
    Bytes entry = noise(random, random() % 8 == 0 ? random() % 20 : kSelEntryBytes);
    if (entry.size() == kSelEntryBytes && record.size() > 13 && round % 2 == 0) {  // an event of that sensor
      entry = join(
          {{1, 0, 2}, noise(random, 4), {record[5], record[6], 4, record[12], record[7]}, noise(random, 4)});
      if (round % 4 == 0) entry[12] = kThresholdType;
    }
    const SelClock clock = SelClock::from(noise(random, random() % 6), noise(random, random() % 3), Time());
    const readings::Event event = SelDecoder(sensors, clock).decode(1, entry);
    ASSERT_TRUE(!event.message.empty() && is_utf8(event.message));
    for (const char* word : {"(nan", "(-nan", "(inf", "(-inf", "limit nan", "limit inf"})
      ASSERT_EQ(event.message.find(word), std::string::npos);
    ASSERT_TRUE(!event.time || format_time(*event.time) > "1987");
  }
}

TEST(Ipmi, AnyFruGivesTextAndNeedsNoBytesBeyondThoseItAskedFor) {
  std::mt19937 random(3);
  int models = 0;
  for (int round = 0; round < 5'000; ++round) {
    Bytes image = noise(random, random() % 400);
    if (!image.empty() && round % 8 != 0) image[0] = 1;
    const Fru fru = decode_fru(image);
    for (const auto& text : {fru.manufacturer, fru.model, fru.serial, fru.part_number})
      ASSERT_TRUE(!text || (!text->empty() && is_utf8(*text)));
    const Fru from_start = decode_fru(rmcp::slice(image, 0, fru_bytes_needed(image)));
    ASSERT_TRUE(from_start.model == fru.model && from_start.serial == fru.serial &&
                from_start.notes == fru.notes);
    models += fru.model ? 1 : 0;
  }
  EXPECT_GT(models, 100) << "the noise no longer reaches the fields";
}

TEST(Ipmi, EachEncodingOfText) {
  EXPECT_EQ(decode_text(Encoding::six_bit, Bytes{0xA1, 0x38, 0x8E}), "ABCC");
  EXPECT_EQ(decode_text(Encoding::bcd_plus, Bytes{0x12, 0xB3, 0xC4}), "12-3.4");
  EXPECT_EQ(decode_text(Encoding::binary, Bytes{0x00, 0xEF}), "00ef");
  EXPECT_EQ(decode_text(Encoding::latin1, Bytes{' ', 0xB0, 'C', ' ', 0, 'x'}), "°C");
  EXPECT_EQ(decode_text(Encoding::utf16, Bytes{0x2D, 0x4E, 'A', 0}), "中A");
}

}  // namespace
}  // namespace rh::reader::ipmi
