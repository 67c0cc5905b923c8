#include "common/readings/readings.hpp"

namespace rh::readings {
namespace {

template <typename Data>
Read completed() {
  Declaration<Data> declared;
  declare(declared);
  Read& read = declared;
  read.name = Data::kName;
  read.schema = json::schema<Data>;
  if constexpr (requires(Metrics& out) { add_metrics(out, Data()); })
    read.metrics = [](Metrics& out, const json::Value& data) { add_metrics(out, json::decode<Data>(data)); };
  return read;
}

}  // namespace

const std::vector<Read>& all_reads() {
  static const std::vector<Read> reads = [] {
#define RH_COMPLETE(Data) completed<Data>(),
    std::vector<Read> all{RH_FOR_EACH_READ(RH_COMPLETE)};
    std::ranges::sort(all, {}, &Read::place);
    return all;
  }();
  return reads;
}

const Read& read_named(std::string_view name) {
  const auto found = std::ranges::find(all_reads(), name, &Read::name);
  return all_reads().at(static_cast<std::size_t>(found - all_reads().begin()));
}

}  // namespace rh::readings
