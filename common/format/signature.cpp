#include "common/format/signature.hpp"

#include <cstring>
#include <string_view>

namespace kymo {
namespace {

/// Takes out each part from `opening` to the next `closing`.
void remove_all(char* text, const char* opening, const char* closing) {
  while (char* first = std::strstr(text, opening)) {
    const char* last = std::strstr(first, closing);
    if (last == nullptr) return;
    last += std::strlen(closing);
    std::memmove(text = first, last, std::strlen(last) + 1);
  }
}

}  // namespace

char* shorten_signature(char* signature) {
  remove_all(signature, "(anonymous namespace", ")::");
  remove_all(signature, "[abi:", "]");
  remove_all(signature, " [clone ", "]");
  char* end = std::strrchr(signature, ')');
  // Only qualifiers come after the parameters.
  if (end == nullptr || std::strchr(end, ':') != nullptr) return signature;
  for (int depth = 1; depth != 0 && end != signature;) {
    --end;
    depth += (*end == ')' ? 1 : 0) - (*end == '(' ? 1 : 0);
  }
  if (end == signature) return signature;
  *end = '\0';

  // Only a template has its return type in its name.
  char* start = signature;
  int depth = 0;
  for (char* letter = signature; end[-1] == '>' && *letter != '\0'; ++letter) {
    const std::string_view rest(letter, static_cast<size_t>(end - letter));
    if (depth == 0 && rest.starts_with("operator")) break;
    depth += (std::strchr("<({[", *letter) != nullptr ? 1 : 0) - (std::strchr(">)}]", *letter) != nullptr ? 1 : 0);
    if (depth == 0 && *letter == ' ' && !rest.starts_with(" const::")) start = letter + 1;
  }
  return start;
}

}  // namespace kymo
