#include "conversation_file.hpp"

#include <zlib.h>

#include <cstring>

#include "base/text.hpp"
#include "json/text.hpp"
#include "opledger/error.hpp"

namespace opledger {
namespace {

constexpr std::size_t conversation_bytes_max = 64 << 20, levels_max = 2 * json_levels_max;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Cuts the text into the objects at its top and the items of the lists there, since one list may be the whole file.
class Splitter {
 public:
  Splitter(std::string name, const OnMessages& take) : name_(std::move(name)), take_(take) {}

  void feed(std::string_view text) {
    for (const char c : text) {
      depth_ > 0 ? read_inside(c) : read_between(c);
      if (c == '\n') ++line_;
    }
    if (value_.size() + loose_bytes_ > conversation_bytes_max)
      refuse(value_line_, "a conversation is larger than 64 MiB, or is not closed.");
  }

  void finish() {
    if (depth_ > 0 || list_line_ > 0)
      refuse(depth_ > 0 ? value_line_ : list_line_, "what begins here is not closed by the end of the file.");
    end_loose_messages();
  }

 private:
  [[noreturn]] void refuse(std::int64_t line, std::string_view problem) const {
    throw Error(Code::bad_request, concat(name_, ':', line, ": ", problem));
  }

  void read_between(char c) {
    const bool is_in_list = list_line_ > 0;
    if (c == '{' || (c == '[' && is_in_list)) {
      value_line_ = line_;
      return read_inside(c);
    }
    if (c == (is_in_list ? ']' : '[')) {
      end_loose_messages();
      list_line_ = is_in_list ? 0 : line_;
    } else if (!contains(" \t\r\n,", std::string_view(&c, 1))) {
      refuse(line_, "a conversation must be JSON in UTF-8: a list of messages, or {\"messages\": […]}.");
    }
  }

  void read_inside(char c) {
    value_ += c;
    if (is_in_string_) {
      if (c == '\n') refuse(line_, "the line ends inside a string.");
      if (!is_escaped_ && c == '"') is_in_string_ = false;
      is_escaped_ = !is_escaped_ && c == '\\';
    } else if (c == '"') {
      is_in_string_ = true;
    } else if (c == '{' || c == '[') {
      ++depth_;
    } else if ((c == '}' || c == ']') && --depth_ == 0) {
      take_value();
    }
  }

  [[nodiscard]] Json parse() const {
    const ParseOptions options{.levels_max = levels_max, .keep_duplicates = true};
    try {
      try {
        return parse_json(value_, options);
      } catch (const Error&) {
        // So that the parser counts the lines of the file.
        return parse_json(std::string(value_line_ - 1, '\n') + value_, options);
      }
    } catch (const Error& error) {
      refuse(value_line_, error.what());
    }
  }

  void take_value() {
    Json value = parse();
    const std::size_t bytes = std::exchange(value_, "").size();
    const Json* messages = value.is_array() ? &value : nullptr;
    for (const std::string_view key : {"messages", "contents", "input"}) {
      if (messages == nullptr && value[key].is_array() && value["role"].is_null()) messages = &value[key];
    }
    if (messages == nullptr) {
      if (loose_.empty()) loose_line_ = list_line_ > 0 ? list_line_ : value_line_;
      loose_.push_back(std::move(value));
      loose_bytes_ += bytes;
      return;
    }
    end_loose_messages();
    take(messages->items(), value_line_);
  }

  void end_loose_messages() {
    if (!loose_.empty()) take(std::exchange(loose_, {}), loose_line_);
    loose_bytes_ = 0;
  }

  void take(const Json::Array& messages, std::int64_t line) {
    on_line_ = std::exchange(last_line_, line) == line ? on_line_ + 1 : 1;
    take_(messages, concat(name_, ':', line, on_line_ > 1 ? concat(", conversation ", on_line_) : ""));
  }

  std::string name_;
  const OnMessages& take_;
  std::string value_;
  Json::Array loose_;  // Messages that have come one by one.
  std::size_t loose_bytes_ = 0;
  std::int64_t line_ = 1, value_line_ = 1, loose_line_ = 0, last_line_ = 0, on_line_ = 0;
  std::int64_t list_line_ = 0;  // Zero outside a list.
  int depth_ = 0;
  bool is_in_string_ = false, is_escaped_ = false;
};

}  // namespace

void read_conversations(const std::string& path, const OnMessages& take) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(path == "-" ? gzdopen(0, "rb") : gzopen(path.c_str(), "rb"),
                                                        gzclose);
  if (!file) throw Error(Code::bad_request, concat(path, " cannot be read: ", std::strerror(errno), '.'));
  Splitter splitter(path, take);
  std::string buffer(1 << 16, '\0');
  for (bool is_first = true;; is_first = false) {
    const int count = gzread(file.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    if (count <= 0) break;
    const std::string_view text(buffer.data(), count);
    splitter.feed(text.substr(is_first && text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  }
  int fault = Z_OK;
  if (const char* cause = gzerror(file.get(), &fault); fault != Z_OK)
    throw Error(Code::bad_request, concat(cause, '.'));
  splitter.finish();
}

}  // namespace opledger
