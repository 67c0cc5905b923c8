#include "rh-read/ipmi/fru.hpp"

#include <Poco/Latin1Encoding.h>
#include <Poco/TextConverter.h>
#include <Poco/UTF16Encoding.h>
#include <Poco/UTF8Encoding.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "rh-read/redfish/fields.hpp"

namespace rh::reader::ipmi {
namespace {

using rmcp::Byte;
using rmcp::number_at;
using rmcp::View;

constexpr std::size_t kUnit = 8;  // of offsets and lengths, and the header's size
constexpr Byte kEndOfFields = 0xC1, kEnglish = 25;

struct Area {
  const char* name;
  std::size_t in_header;
  std::size_t first_field;
  bool has_language;
};
constexpr Area kChassis{"chassis", 2, 3, false}, kBoard{"board", 3, 6, true}, kProduct{"product", 4, 3, true};

std::string to_utf8(const Poco::TextEncoding& from, const std::string& bytes) {
  std::string text;
  const Poco::UTF8Encoding utf8;
  Poco::TextConverter(from, utf8).convert(bytes, text);
  return text;
}

std::string unpack(Encoding encoding, View bytes) {
  std::string text;
  if (encoding == Encoding::bcd_plus) {
    constexpr std::string_view kDigits = "0123456789 -.???";
    for (const Byte byte : bytes) text += {kDigits[byte >> 4U], kDigits[byte & 0x0FU]};
  } else if (encoding == Encoding::six_bit) {
    for (std::size_t bit = 0; bit + 6 <= 8 * bytes.size(); bit += 6)
      text += static_cast<char>(0x20 + (number_at(bytes, bit / 8, 2) >> bit % 8 & 0x3F));
  } else {
    text.assign(bytes.begin(), bytes.end());
  }
  if (encoding == Encoding::binary) return text::hex(text);
  if (encoding != Encoding::utf16) return to_utf8(Poco::Latin1Encoding(), text);
  return to_utf8(Poco::UTF16Encoding(Poco::UTF16Encoding::LITTLE_ENDIAN_BYTE_ORDER), text);
}

// In another language text has 16 bits, except that serial numbers and the like stay ASCII.
Encoding encoding_of(Byte lead, bool english, View field) {
  const auto encoding = static_cast<Encoding>(lead >> 6);
  const bool ascii =
      std::all_of(field.begin(), field.end(), [](Byte byte) { return byte >= 0x20 && byte < 0x7F; });
  return encoding == Encoding::latin1 && !english && !ascii ? Encoding::utf16 : encoding;
}

std::vector<std::string> read_fields(View image, const Area& area, std::vector<std::string>& notes) {
  const std::size_t start = kUnit * number_at(image, area.in_header);
  if (start == 0) return {};
  const std::size_t size = kUnit * number_at(image, start + 1);
  const rmcp::Bytes bytes = rmcp::slice(image, start, size);
  const auto warn = [&](const char* what) {
    notes.push_back(std::string("the FRU's ") + area.name + " area " + what);
  };
  if (size == 0 || bytes.size() < size) {
    warn("is cut short");
  } else if (rmcp::checksum(bytes) != 0) {
    warn("has a bad checksum, so its text may be wrong");
  }
  const bool english = !area.has_language || number_at(bytes, 2) == 0 || number_at(bytes, 2) == kEnglish;
  std::vector<std::string> fields;
  for (std::size_t at = area.first_field; at < bytes.size() && bytes[at] != kEndOfFields;) {
    const std::size_t length = bytes[at] & 0x3FU;
    if (at + 1 + length > bytes.size()) {
      warn("has a field that runs past its end");
      break;
    }
    const View field = View(bytes).subspan(at + 1, length);
    fields.push_back(decode_text(encoding_of(bytes[at], english, field), field));
    at += 1 + length;
  }
  return fields;
}

std::string field(const std::vector<std::string>& fields, std::size_t index) {
  return index < fields.size() ? fields[index] : "";
}

std::optional<std::string> first_given(std::initializer_list<std::string> texts) {
  for (const std::string& text : texts) {
    if (auto real = redfish::identity_of(text)) return real;  // not "To be filled by O.E.M."
  }
  return std::nullopt;
}

FruMarks marks_at(const std::vector<std::string>& fields, std::size_t serial, std::size_t part_number) {
  const auto given = [&](std::size_t index) { return first_given({field(fields, index)}); };
  return {given(0), given(1), given(serial), given(part_number)};
}

struct SpdLayout {
  std::size_t serial, part_number, part_number_bytes;
};

std::optional<SpdLayout> spd_layout(View start) {
  constexpr Byte kDdr3 = 0x0B, kDdr4 = 0x0C, kDdr5 = 0x12;
  const std::uint32_t type = number_at(start, 2);
  if (type == kDdr3) return SpdLayout{122, 128, 18};
  if (type == kDdr4) return SpdLayout{325, 329, 20};
  if (type == kDdr5) return SpdLayout{517, 521, 30};
  return std::nullopt;
}

}  // namespace

std::string decode_text(Encoding encoding, View bytes) {
  const std::string text = unpack(encoding, bytes);
  return text::repair_utf8(text::trim(std::string_view(text).substr(0, text.find('\0'))));
}

std::size_t fru_bytes_needed(View start) {
  std::size_t needed = kUnit;
  if (number_at(start, 0) != 1) return needed;
  for (const Area& area : {kChassis, kBoard, kProduct}) {
    const std::size_t offset = kUnit * number_at(start, area.in_header);
    if (offset != 0) needed = std::max(needed, offset + kUnit * std::max(1U, number_at(start, offset + 1)));
  }
  return needed;
}

Fru decode_fru(View image) {
  Fru fru;
  if (image.size() < kUnit || image[0] != 1) {
    fru.notes.emplace_back("the FRU is blank, or not in IPMI's format");
    return fru;
  }
  if (rmcp::checksum(image.first(kUnit)) != 0) fru.notes.emplace_back("the FRU's header has a bad checksum");
  const auto chassis = read_fields(image, kChassis, fru.notes);
  const auto board = read_fields(image, kBoard, fru.notes);
  const auto product = read_fields(image, kProduct, fru.notes);
  fru.manufacturer = first_given({field(product, 0), field(board, 0)});
  fru.model = first_given({field(product, 1), field(board, 1)});
  fru.part_number = first_given({field(product, 2), field(chassis, 0), field(board, 3)});
  fru.serial = first_given({field(product, 4), field(chassis, 1), field(board, 2)});
  fru.product = marks_at(product, 4, 2);
  fru.board = marks_at(board, 2, 3);
  return fru;
}

std::size_t spd_bytes_needed(View start) {
  const std::optional<SpdLayout> layout = spd_layout(start);
  return layout ? layout->part_number + layout->part_number_bytes : kUnit;
}

Fru decode_spd(View image) {
  Fru fru;
  const std::optional<SpdLayout> layout = spd_layout(image);
  if (!layout || image.size() < spd_bytes_needed(image)) {
    fru.notes.emplace_back("the module's SPD is cut short, or not that of DDR3, DDR4 or DDR5");
    return fru;
  }
  constexpr std::size_t kSerialBytes = 4;
  const std::uint32_t serial = number_at(image, layout->serial, kSerialBytes);
  if (serial != 0 && serial != UINT32_MAX)
    fru.serial = fmt::format("{:02X}", fmt::join(image.subspan(layout->serial, kSerialBytes), ""));
  const View part_number = image.subspan(layout->part_number, layout->part_number_bytes);
  if (part_number[0] != 0xFF) fru.part_number = first_given({decode_text(Encoding::latin1, part_number)});
  return fru;
}

}  // namespace rh::reader::ipmi
