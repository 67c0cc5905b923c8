// The FRU inventory: who made the machine, and its names and numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/rmcp/bytes.hpp"

namespace rh::reader::ipmi {

enum class Encoding { binary, bcd_plus, six_bit, latin1, utf16 };  // the first four as in a field's lead byte
// Valid UTF-8, cut at a NUL and trimmed.
std::string decode_text(Encoding encoding, rmcp::View bytes);

struct FruMarks {
  std::optional<std::string> manufacturer, model, serial, part_number;
  bool operator==(const FruMarks&) const = default;
};

// Its own marks are each from the first area that has one: the product's, the chassis's or the board's.
struct Fru : FruMarks {
  FruMarks product, board;
  std::vector<std::string> notes;  // checksums and sizes that are wrong
};

// How much of the image holds the areas that decode_fru() reads, as far as its first bytes tell. It grows
// until all of that is there.
std::size_t fru_bytes_needed(rmcp::View start);
Fru decode_fru(rmcp::View image);

// The same for a memory module's SPD, of DDR3 to DDR5.
std::size_t spd_bytes_needed(rmcp::View start);
Fru decode_spd(rmcp::View image);

}  // namespace rh::reader::ipmi
