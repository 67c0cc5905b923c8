#include "tests/fuzz/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    rh::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  } catch (const rh::Failure& refusal) {
    rh::fuzz::promise(refusal.error().kind != rh::ErrorKind::internal);
  }
  return 0;
}
