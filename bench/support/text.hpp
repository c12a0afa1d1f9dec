// Small operations on UTF-8 text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bench {

using Strings = std::vector<std::string>;

// A final separator ends the last piece and starts no empty one.
Strings split(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);
std::string trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

// The last lines of a program's output, marked as a quotation.
std::string quote_tail(std::string_view output, size_t lines);

// With spaces for control characters and "?" for bytes that are not UTF-8.
std::string printable(std::string_view text);
// Printable, and safe in the text and the attributes of HTML and SVG.
std::string xml_escaped(std::string_view text);
size_t display_width(std::string_view text);
// Breaks at spaces, and inside a word only if it is wider than a line.
Strings wrap(std::string_view text, size_t width);

// Turns a file as editors save it (byte-order mark, UTF-16, CRLF) into UTF-8 with LF.
std::string decode_text(std::string_view bytes, const std::string& file_name);

} // namespace bench
