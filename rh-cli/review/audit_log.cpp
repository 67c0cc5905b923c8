#include "rh-cli/review/audit_log.hpp"

#include <Poco/InflatingStream.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "common/base/crypto.hpp"
#include "common/base/file.hpp"

namespace rh::audit {
namespace {

constexpr std::size_t kMostNotes = 100;

bool visit_lines(std::istream& in, const std::string& file, const std::function<bool(const Line&)>& visit) {
  std::vector<char> buffer(kLongestLine + 1);
  for (std::size_t number = 1;
       in.getline(buffer.data(), static_cast<std::streamsize>(buffer.size())).gcount() > 0; ++number) {
    const auto size = static_cast<std::size_t>(in.gcount()) - (in.good() ? 1 : 0);
    if (in.fail() && !in.bad()) {
      in.clear();
      in.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    }
    if (!visit({file, number, {buffer.data(), size}, in.good()})) return false;
  }
  if (in.bad())
    fail(error(ErrorKind::config, "cannot read {} to its end", file).advise("it is damaged, or not a file"));
  return true;
}

class Verifier {
 public:
  explicit Verifier(std::optional<std::string> wanted_head) : wanted_head_(std::move(wanted_head)) {}

  bool take(const Line& line) {
    if (line.number == 1) end_file();
    if (result_.problem) return false;
    if (auto record = unseal(line.text)) {
      const Result<bool> taken = attempt([&] { return take_record(std::move(*record), line); });
      return taken ? *taken : stop(line.where(), "this line is not a record");
    }
    if (looks_whole(line.text)) return stop(line.where(), "this record was changed: its hash is wrong");
    if (torn_.empty()) torn_where_ = line.where();
    torn_.append(line.text).append(line.ended ? "\n" : "");
    return torn_.size() <= 2 * kLongestLine || stop(torn_where_, "this line is not a record");
  }

  Verification finish() {
    end_file();
    if (wanted_head_ && !result_.problem) {
      result_.problem = fmt::format("no record has the hash {}: the log was cut short or written anew",
                                    text::printable(*wanted_head_, 80));
    }
    return std::move(result_);
  }

 private:
  bool take_record(json::Value record, const Line& line) {
    std::string hash = record[json::key<&Link::hash>].text_or();
    const auto tie = json::decode<Tie>(std::move(record));
    const Link link{tie.seq, std::move(hash)};
    // A gate that finds a torn line names its digest in the next record.
    if (tie.torn != (torn_.empty() ? "" : sha256_hex(torn_))) {
      return torn_.empty() ? stop(line.where(), "a torn line before this record was removed")
                           : stop(torn_where_, "this line is not a record");
    }
    note_torn_line();
    if (result_.records == 0) result_.first_seq = link.seq;
    if (result_.records == 0 && link.seq > 1 && tie.opens_file) {
      result_.notes.push_back(
          fmt::format("the chain starts at record {}; the files before {} are gone", link.seq, line.file));
    } else if (link.seq != result_.head.seq + 1 || tie.prev != result_.head.hash) {
      return stop(
          line.where(),
          fmt::format("record {} does not follow record {}: lines were removed, added or changed before it",
                      link.seq, result_.head.seq));
    }
    if (wanted_head_ && text::iequals(text::trim(*wanted_head_), link.hash)) wanted_head_.reset();
    result_.head = link;
    ++result_.records;
    return true;
  }

  // A crash can leave half a record with no newline, and nothing else.
  void end_file() {
    if (torn_.find('\n') != std::string::npos && !result_.problem)
      stop(torn_where_, "this line is not a record");
    note_torn_line();
  }

  void note_torn_line() {
    if (!torn_.empty() && !result_.problem && result_.notes.size() < kMostNotes) {
      result_.notes.push_back(torn_where_ + ": a torn line, as a crash or a full disk leaves it");
    }
    torn_.clear();
  }

  bool stop(const std::string& where, std::string_view what) {
    result_.problem = fmt::format("{}: {}", where, what);
    return false;
  }

  std::optional<std::string> wanted_head_;
  Verification result_;
  std::string torn_;
  std::string torn_where_;
};

}  // namespace

void for_each_line(const Files& files, const std::function<bool(const Line&)>& visit, std::size_t offset) {
  for (const std::string& file : files) {
    std::ifstream plain(file, std::ios::binary);
    if (!plain) fail(ErrorKind::config, "cannot open {}: {}", file, errno_text());
    if (offset > 0) plain.seekg(static_cast<std::streamoff>(std::exchange(offset, 0)));
    Poco::InflatingInputStream inflated(plain, Poco::InflatingStreamBuf::STREAM_GZIP);
    if (!visit_lines(file.ends_with(".gz") ? static_cast<std::istream&>(inflated) : plain, file, visit))
      return;
  }
}

Verification verify(const Files& files, const std::optional<std::string>& head) {
  Verifier verifier(head);
  for_each_line(files, [&](const Line& line) { return verifier.take(line); });
  return verifier.finish();
}

}  // namespace rh::audit
