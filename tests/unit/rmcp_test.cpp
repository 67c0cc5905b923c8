#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "common/base/text.hpp"
#include "common/rmcp/packet.hpp"

namespace rh::rmcp {
namespace {

std::string hex(const Bytes& bytes) {
  return text::hex(std::string(bytes.begin(), bytes.end()));
}

Bytes block_from(Byte first) {
  Bytes bytes(kBlockBytes);
  std::iota(bytes.begin(), bytes.end(), first);
  return bytes;
}

Keys example_keys(const Suite& suite) {
  return Keys::derive({suite,
                       {1, 2, 3, 4},
                       {5, 6, 7, 8},
                       block_from(0x10),
                       block_from(0x20),
                       block_from(0x30),
                       {0x14, 5, 'a', 'd', 'm', 'i', 'n'}},
                      "example-pass");
}

// Keys that open what they seal.
Keys mirrored_keys(const Suite& suite) {
  Keys keys = example_keys(suite);
  keys.our_id = keys.bmc_id;
  return keys;
}

Bytes noise(std::mt19937& random, std::size_t most) {
  Bytes bytes(random() % (most + 1));
  for (Byte& byte : bytes) byte = low_byte(random());
  return bytes;
}

TEST(Rmcp, Suite3MatchesItsVectors) {
  const Keys keys = example_keys(kSuite3);
  EXPECT_EQ(hex(keys.rakp2), "6174c355c5f6517e1cfa5e62a3681a4cbdae89ea");
  EXPECT_EQ(hex(keys.rakp3), "503eb48abea8dd32943faf0fccb6c8f4b19b96af");
  EXPECT_EQ(hex(keys.rakp4), "842e96b18c11e3b79642df0e");
  EXPECT_EQ(hex(keys.integrity), "e020cebd81d028fa24b28250e81c572a3a73e047");
  EXPECT_EQ(hex(keys.cipher), "0dd9ed4b2bbf165d27a6253e274e2b6f5c926f89");
  EXPECT_EQ(hex(seal(keys, 1, block_from(0x40), encode_request({6, 1}, 1))),
            "0600ff0706c005060708010000002000404142434445464748494a4b4c4d4e4f012ebc51aaba4b6d92fe7903e23d10b4"
            "ffff020779bd4196a06f0feddad86c2c");
}

TEST(Rmcp, Suite17MatchesItsVectors) {
  const Keys keys = example_keys(kSuite17);
  EXPECT_EQ(hex(keys.rakp2), "bc05a34f0b17b375a4b82309e860e74b14cf084917d63d10cdfc5f166a032601");
  EXPECT_EQ(hex(keys.rakp3), "83a37ea99b0b8db1fe91fa85b32c006df41eabe96c78b3f29b5ac0ace372b245");
  EXPECT_EQ(hex(keys.rakp4), "2c3656db1f955bfd66eb592edc96bd76");
  EXPECT_EQ(hex(keys.integrity), "f461c7f5ddad06688b9680c87eb20c6f065cf09d8fa03bbce7c35cdbb71114d6");
  EXPECT_EQ(hex(keys.cipher), "aded2861c4d21850ccee51a48e0f899964ba638714c45319905db1bf21f176f4");
  EXPECT_EQ(hex(seal(keys, 1, block_from(0x40), encode_request({6, 1}, 1))),
            "0600ff0706c005060708010000002000404142434445464748494a4b4c4d4e4ffb59feac68f014c35a8d3b6f7995c33a"
            "ffff0207e4ce6135e0a0218be7750a70a60feafa");
}

TEST(Rmcp, WhatIsSealedComesBackAndNoChangedBitOrCutDoes) {
  std::mt19937 random(1);
  for (const Suite& suite : {kSuite3, kSuite17}) {
    const Keys keys = mirrored_keys(suite);
    for (std::uint32_t round = 0; round < 300; ++round) {
      const Bytes message = noise(random, 70);
      Bytes datagram = seal(keys, round, random_bytes(kBlockBytes), message);
      const std::optional<Unsealed> back = unseal(keys, datagram);
      ASSERT_TRUE(back && back->message == message && back->sequence == round);
      EXPECT_FALSE(unseal(example_keys(suite), datagram)) << "meant for another session";
      EXPECT_FALSE(unseal(keys, slice(datagram, 0, random() % datagram.size())));
      datagram[random() % datagram.size()] ^= low_byte(1U << random() % 8);
      EXPECT_FALSE(unseal(keys, datagram));
    }
  }
}

TEST(Rmcp, AnyBytesGiveAValueOrNothing) {
  std::mt19937 random(2);
  const Keys keys = mirrored_keys(kSuite17);
  for (int round = 0; round < 5000; ++round) {
    const Bytes junk = noise(random, 80);
    EXPECT_FALSE(unseal(keys, junk));
    EXPECT_FALSE(unseal(keys, wrap(0, junk))) << "not authenticated";
    EXPECT_EQ(unwrap(0x11, wrap(0x11, junk)), junk);
    EXPECT_FALSE(unwrap(0x11, slice(wrap(0x11, junk), 0, random() % (16 + junk.size()))));

    // A BMC that holds the keys can authenticate any payload.
    const Bytes body = join({{6, 0, 0xFF, 7, 6, 0xC0},
                             keys.our_id,
                             bytes_of(1),
                             {low_byte(junk.size()), 0},
                             junk,
                             {0xFF, 0xFF, 2, 7}});
    const std::optional<Unsealed> opened = unseal(keys, join({body, keys.mac(slice(body, 4))}));
    EXPECT_TRUE(!opened || opened->message.size() < junk.size() - kBlockBytes);

    const Bytes head{0x81, 0x1C, 0x63};
    const std::optional<Reply> reply = decode_reply(join({head, junk, {checksum(junk)}}));
    EXPECT_EQ(reply.has_value(), junk.size() >= 4);
    EXPECT_TRUE(!reply || reply->data == slice(junk, 4));
    const std::optional<Reply> miscounted = decode_reply(join({head, junk, {low_byte(checksum(junk) + 1)}}));
    EXPECT_EQ(miscounted.has_value(), reply.has_value());
    EXPECT_TRUE(!reply || !miscounted || miscounted->data == reply->data);
  }
}

TEST(Rmcp, ASequenceNumberIsAdmittedOnceAlsoWhereTheNumbersWrap) {
  std::mt19937 random(3);
  for (const std::uint32_t start : {1U, 0xFFFFFF00U}) {
    ReplayWindow window;
    std::set<std::uint32_t> admitted;
    for (std::uint32_t step = 0; step < 3000; ++step) {
      const auto offset = static_cast<std::uint32_t>(step / 3 + random() % 48);
      const bool fresh = !admitted.contains(offset) && (admitted.empty() || offset + 32 > *admitted.rbegin());
      ASSERT_EQ(window.admit(start + offset), fresh);
      if (fresh) admitted.insert(offset);
    }
  }
}

}  // namespace
}  // namespace rh::rmcp
