#include "common/yaml/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

namespace rh::yaml {
namespace {

constexpr std::size_t kDepth = 16;
constexpr std::size_t kKeysInOneMap = 100;
constexpr std::size_t kNodes = 1'000'000;

class Builder final : public YAML::EventHandler {
 public:
  Builder(const std::string& file, Lines lines) : lines_(lines) {
    root_.file = std::make_shared<const std::string>(file);
  }
  Node take() { return std::move(root_); }
  [[nodiscard]] const std::optional<Node>& waiting_key() const { return key_; }
  [[nodiscard]] Node at(const YAML::Mark& mark, Node::Kind kind = Node::Kind::empty) const {
    return {.kind = kind, .file = root_.file, .line = lines_ == Lines::named ? mark.line + 1 : 0};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true))
      fail(at(mark)
               .mistake("a second document or stray text starts here")
               .advise("keep one document in the file"));
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { add(at(mark)); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override {
    fail(at(mark)
             .mistake("aliases (*name) are not supported")
             .advise("write the value out, or quote it if it is text"));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = at(mark, Node::Kind::scalar);
    if (anchor != YAML::NullAnchor || (tag != "?" && tag != "!"))
      fail(node.mistake("a value that starts with ! or & must be quoted"));
    const bool quoted_password = tag == "!" && key_ && text::iequals(key_->scalar, "password");
    if (!quoted_password && value.find("\u00A0") < value.find('#'))
      fail(node.mistake("this line has a no-break space, as pasted text often does")
               .advise("type a plain one"));
    node.scalar = value;
    add(std::move(node));
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                       YAML::EmitterStyle::value /*style*/) override {
    open(at(mark, Node::Kind::list));
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {
    open(at(mark, Node::Kind::map));
  }
  void OnSequenceEnd() override { open_.pop_back(); }
  void OnMapEnd() override { open_.pop_back(); }

 private:
  void open(Node node) {
    if (open_.size() == kDepth)
      fail(node.mistake("this is nested over {} levels deep", kDepth).advise("check the brackets"));
    open_.push_back(add(std::move(node)));
  }

  Node* add(Node node) {
    if (++count_ > kNodes)
      fail(node.mistake("the file has over {} values", kNodes).advise("split the fleet"));
    if (open_.empty()) return &(root_ = std::move(node));
    Node& parent = *open_.back();
    if (parent.kind == Node::Kind::list) {
      node.key = parent.key;
    } else if (key_) {
      node.key = text::lower(text::trim(key_->scalar));
      node.line = key_->line;
      key_.reset();
      if (const Node* first = parent.find(node.key)) {
        fail(node.mistake("the key '{}' is already on line {}", node.key, first->line)
                 .advise("keep one, or start a new entry with '- '"));
      }
      if (parent.children.size() == kKeysInOneMap)
        fail(node.mistake("over {} keys in one place", kKeysInOneMap).advise("check the indentation"));
    } else {
      if (node.kind != Node::Kind::scalar)
        fail(node.mistake("a key must be a plain word").advise("check the indentation and the colons"));
      key_ = std::move(node);
      return nullptr;
    }
    return &parent.children.emplace_back(std::move(node));
  }

  Lines lines_;
  Node root_;
  std::vector<Node*> open_;
  std::optional<Node> key_;  // waits for its value
  std::size_t count_ = 0;
  bool started_ = false;
};

// yaml-cpp takes neither a bare CR for a line end, nor a tab before a comment or on a blank line. And it
// misses an unclosed quote when the file ends in a newline.
std::string normalised(const std::string& text) {
  std::vector<std::string> lines = text::split(text, text.find('\n') == std::string::npos ? '\r' : '\n');
  for (std::string& line : lines) {
    const std::size_t start = line.find_first_not_of(" \t\r");
    if (start == std::string::npos || line[start] == '#') line.erase(0, start);
  }
  const std::string joined = text::join(lines, "\n");
  return joined.substr(0, joined.find_last_not_of("\r\n") + 1);
}

}  // namespace

Node parse(const std::string& text, const std::string& file, Lines lines) {
  Builder builder(file, lines);
  try {
    std::istringstream stream(normalised(text));
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const YAML::Exception& problem) {
    if (const auto& key = builder.waiting_key(); key && problem.msg == YAML::ErrorMsg::EOF_IN_SCALAR)
      fail(key->mistake("a quote that opens here is never closed").advise("close it"));
    fail(builder.at(problem.mark)
             .mistake("this is not valid YAML ({})", problem.msg)
             .advise("check the colons, the quotes and the indentation here and just above; spaces must be "
                     "plain ones, never a tab or a no-break space"));
  }
  return builder.take();
}

void Node::expect_keys(const std::vector<std::string>& known) const {
  if (kind != Kind::map)
    fail(mistake("expected lines of 'key: value' here, with keys among: {}", text::join(known)));
  for (const Node& child : children) {
    if (std::find(known.begin(), known.end(), child.key) != known.end()) continue;
    // Only up to a colon: "password:secret" with no space reads as one key.
    const std::string word = child.key.substr(0, child.key.find(':'));
    if (word != child.key) fail(child.mistake("put a space after '{}:'", word));
    fail(child.mistake("unknown key '{}'", word)
             .advise("the keys here are: {}", text::join(known))
             .suggest(word, known));
  }
}

const Node* Node::find(std::string_view name) const {
  const auto child =
      std::find_if(children.begin(), children.end(), [&](const Node& node) { return node.key == name; });
  return kind == Kind::map && child != children.end() ? &*child : nullptr;
}

const Node& Node::required(std::string_view name) const {
  const Node* child = find(name);
  if (child == nullptr) fail(mistake("'{}:' is missing here", name).advise("add it"));
  return *child;
}

const std::vector<Node>& Node::list() const {
  if (kind != Kind::list && kind != Kind::empty)
    fail(mistake("{} must be a list", key).advise("start each entry with '- '"));
  return children;
}

std::vector<Node> Node::words() const {
  if (kind != Kind::scalar) return list();
  std::vector<Node> pieces;
  for (const std::string& piece : text::split(scalar, ',')) pieces.emplace_back(*this).scalar = piece;
  return pieces;
}

std::string Node::text() const {
  if (kind == Kind::list || kind == Kind::map)
    fail(mistake("{} takes plain text", key).advise("quote it if it has brackets or ': '"));
  std::string value(text::trim(scalar));
  if (value.empty()) fail(mistake("{} has no value", key).advise("give it one, or remove the line"));
  if (!text::is_utf8(value))
    fail(mistake("the value of {} is not UTF-8", key).advise("save the file as UTF-8"));
  if (text::printable(value) != value)
    fail(mistake("the value of {} holds a line break or an invisible character", key)
             .advise("check its quotes, or type it again"));
  return value;
}

bool Node::boolean() const {
  const std::string word = text::lower(text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  fail(mistake("{} must be true or false, not '{}'", key, text()));
}

Time Node::time() const {
  const auto parsed = parse_time(text());
  if (!parsed || parsed->zone_assumed)
    fail(mistake("{} must be a time with its zone, such as 2027-01-15T18:00:00Z", key));
  return parsed->time;
}

Duration Node::duration(Duration longest) const {
  const auto value = parse_duration(text());
  if (!value || *value <= Duration::zero() || *value > longest) {
    fail(mistake("{} must be a time with a unit, such as 20s, 30m or 1h, of at most {}", key,
                 format_duration(longest))
             .advise("'{}' is not", text()));
  }
  return *value;
}

}  // namespace rh::yaml
