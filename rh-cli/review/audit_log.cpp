#include "rh-cli/review/audit_log.hpp"

#include <Poco/InflatingStream.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "common/base/crypto.hpp"
#include "common/base/file.hpp"

namespace rh::audit {
namespace {

constexpr std::size_t kMostNotes = 100;

bool is_rotation_suffix(std::string_view suffix) {
  if (suffix.ends_with(".gz")) suffix.remove_suffix(3);
  return suffix.size() > 1 && (suffix[0] == '.' || suffix[0] == '-') &&
         suffix.find_first_not_of("0123456789-", 1) == std::string_view::npos;
}

std::int64_t first_seq_of(const std::string& file) {
  std::int64_t seq = 0;
  for_each_line({file}, [&](const Line& line) {
    if (const auto record = unseal(line.text)) seq = json::decode<Link>(*record).seq;
    return seq == 0;
  });
  return seq;
}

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

std::vector<std::string> files_now(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  std::vector<std::pair<std::int64_t, std::string>> rotated;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder_of(path), unreadable)) {
    const std::string other = entry.path().filename();
    // A file that is being compressed is there twice.
    const bool is_copy =
        other.ends_with(".gz") && file_exists(std::filesystem::path(entry.path()).replace_extension());
    if (other.starts_with(name) && is_rotation_suffix(other.substr(name.size())) && !is_copy)
      rotated.emplace_back(first_seq_of(entry.path()), entry.path());
  }
  std::sort(rotated.begin(), rotated.end());
  std::vector<std::string> files;
  files.reserve(rotated.size() + 1);
  for (auto& [seq, file] : rotated) files.push_back(std::move(file));
  if (file_exists(path)) files.push_back(path);
  if (unreadable == std::errc::permission_denied)
    fail(error(ErrorKind::config, "you may not read {}", path)
             .advise("it is open to the group rackhands-audit"));
  if (unreadable && unreadable != std::errc::no_such_file_or_directory)
    fail(ErrorKind::config, "cannot list the rotated files beside {}: {}", path, unreadable.message());
  return files;
}

std::vector<std::string> files_of(const std::string& path) {
  std::vector<std::string> files = files_now(path);
  if (files.empty())
    fail(error(ErrorKind::config, "there is no audit log at {}", path)
             .advise("no write has been asked for yet, or it is elsewhere"));
  return files;
}

void for_each_line(const std::vector<std::string>& files, const std::function<bool(const Line&)>& visit,
                   std::size_t offset) {
  for (const std::string& file : files) {
    std::ifstream plain(file, std::ios::binary);
    if (!plain) fail(ErrorKind::config, "cannot open {}: {}", file, errno_text());
    if (offset > 0) plain.seekg(static_cast<std::streamoff>(std::exchange(offset, 0)));
    Poco::InflatingInputStream inflated(plain, Poco::InflatingStreamBuf::STREAM_GZIP);
    if (!visit_lines(file.ends_with(".gz") ? static_cast<std::istream&>(inflated) : plain, file, visit))
      return;
  }
}

Verification verify(const std::vector<std::string>& files, const std::optional<std::string>& head) {
  Verifier verifier(head);
  for_each_line(files, [&](const Line& line) { return verifier.take(line); });
  return verifier.finish();
}

}  // namespace rh::audit
