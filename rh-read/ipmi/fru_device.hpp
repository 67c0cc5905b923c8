// Reads a FRU device of the BMC.
#pragma once

#include "rh-read/ipmi/client.hpp"
#include "rh-read/ipmi/fru.hpp"

namespace rh::reader::ipmi {

struct FruReading {
  Fru fru;
  std::optional<Error> failure;  // why it is not whole
  std::size_t bytes_read = 0;
  bool absent = false;  // the BMC says that there is no such device
};

// Each runs all else that is queued.
FruReading read_fru_device(Client& client, const FruLocator& locator);
// The main one. What cannot be read is left empty, with a note.
Fru read_fru(Client& client);

}  // namespace rh::reader::ipmi
