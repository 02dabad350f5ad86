#include "client/analysis/source/source.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <iomanip>
#include <set>
#include <sstream>

#include "client/capture/model/text.hpp"
#include "client/capture/storage/file.hpp"
#include "client/symbols/native/regular_file.hpp"

namespace kymo::analysis {
namespace {

constexpr uint64_t kMaxSourceBytes = uint64_t{16} << 20U;
constexpr ptrdiff_t kMaxSourceLines = 1 << 20;

constexpr std::string_view kKeywords =
    " alignas alignof auto bool break case catch char class co_await co_return co_yield concept const const_cast "
    "consteval"
    " constexpr constinit continue decltype default delete do double dynamic_cast else enum explicit extern false final"
    " float for friend goto if inline int long mutable namespace new noexcept nullptr operator override private "
    "protected"
    " public register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast"
    " struct switch template this thread_local throw true try typedef typename union unsigned using virtual void "
    "volatile"
    " while ";

struct Language {
  std::string_view endings;
  std::string_view keywords;
  bool is_python = false;
};

constexpr Language kLanguages[] = {
    {" .py .pyw ",
     " False None True and as assert async await break class continue def del elif else except finally for from global "
     "if import in is"
     " lambda nonlocal not or pass raise return try while with yield ",
     true},
    {" .java .js .mjs .cjs .ts ",
     " async await boolean break byte case catch char class const continue default do double else enum export extends "
     "false final finally"
     " float for function if implements import instanceof int interface let long new null of package private protected "
     "public return static"
     " super switch synchronized this throw throws true try typeof var void while yield "},
    {" .go .rs ",
     " as break case chan const continue defer else enum false fn for func go if impl import in interface let loop map "
     "match mod mut package"
     " pub range ref return select self struct switch trait true type unsafe use var where while "}};

Language language_of(std::string_view path) {
  const std::string ending = " " + std::filesystem::path(path).extension().string() + " ";
  const auto* found = std::ranges::find_if(
      kLanguages, [&](const Language& each) { return each.endings.find(ending) != std::string_view::npos; });
  return found != std::end(kLanguages) ? *found : Language{{}, kKeywords};
}

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || static_cast<uint8_t>(letter) >= 0x80;
}

std::string shown(std::string_view line) {
  constexpr size_t kLongest = 1000;
  constexpr size_t kTab = 4;
  std::string text;
  if (line.ends_with('\r')) line.remove_suffix(1);
  for (const char letter : line.substr(0, kLongest))
    text.append(letter == '\t' ? kTab - text.size() % kTab : 1, letter == '\t' ? ' ' : letter);
  return printable(text);
}

/// The next run of one syntax from `start`. `closer` is the text that ends an open comment or raw string, or empty.
SourceLine::Run next_run(std::string_view text, size_t start, const Language& language, std::string& closer) {
  const std::string_view rest = text.substr(start);
  const auto end_while = [&](const auto& belongs) {
    return start + static_cast<size_t>(std::find_if_not(rest.begin() + 1, rest.end(), belongs) - rest.begin());
  };
  size_t skipped = 0;
  if (closer.empty() && language.is_python && (rest.starts_with("'''") || rest.starts_with(R"(""")"))) {
    closer = rest.substr(0, skipped = 3);
  } else if (closer.empty() && !language.is_python &&
             (rest.starts_with("/*") || (rest.starts_with("R\"") && rest.find('(') != std::string_view::npos))) {
    closer = rest[0] == '/' ? "*/" : ")" + std::string(rest.substr(2, rest.find('(') - 2)) + '"';
    skipped = 2;
  }
  if (!closer.empty()) {
    const Syntax syntax = closer == "*/" ? Syntax::comment : Syntax::text;
    const size_t found = rest.find(closer, skipped);
    return {found == std::string_view::npos ? text.size() : start + found + std::exchange(closer, {}).size(), syntax};
  }
  if (rest.starts_with(language.is_python ? "#" : "//")) return {text.size(), Syntax::comment};
  if (rest[0] == '"' || rest[0] == '\'') {
    size_t end = 1;
    while (end < rest.size() && rest[end] != rest[0]) end += rest[end] == '\\' ? 2 : 1;
    return {start + std::min(end + 1, rest.size()), Syntax::text};
  }
  if (rest[0] == '#' && text.find_first_not_of(' ') == start) return {end_while(is_word_letter), Syntax::directive};
  if (std::isdigit(static_cast<unsigned char>(rest[0])) != 0)
    return {end_while([](char letter) { return is_word_letter(letter) || letter == '.' || letter == '\''; }),
            Syntax::number};
  if (!is_word_letter(rest[0])) return {start + 1, Syntax::plain};
  const size_t end = end_while(is_word_letter);
  const std::string word(text.substr(start, end - start));
  return {end, word.starts_with("KYMO_")                                            ? Syntax::directive
               : language.keywords.find(' ' + word + ' ') != std::string_view::npos ? Syntax::keyword
                                                                                    : Syntax::plain};
}

std::vector<std::string> substituted(const std::string& recorded, const PathSubstitutions& substitutions) {
  std::vector<std::string> paths;
  for (const auto& [from, to] : substitutions) {
    const bool is_absolute = recorded.starts_with('/');
    if (recorded.starts_with(from) && (!from.empty() || !is_absolute))
      paths.insert(paths.begin(), to + recorded.substr(from.size()));
  }
  return paths;
}

std::vector<std::string> candidates_for(const std::string& recorded, const PathSubstitutions& substitutions,
                                        const std::string& near, const std::string& absolute) {
  std::vector<std::string> paths = substituted(recorded, substitutions);
  if (!absolute.empty()) {
    for (std::string& path : substituted(absolute, substitutions)) paths.push_back(std::move(path));
    paths.push_back(absolute);
  }
  paths.push_back(recorded);
  std::error_code error;
  std::filesystem::path folder = std::filesystem::absolute(near, error);
  for (; !recorded.starts_with('/') && folder.has_relative_path(); folder = folder.parent_path())
    paths.push_back(folder / recorded);
  // The source of the installed demo.
  if (recorded.starts_with("examples/"))
    paths.push_back(std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path() /
                    "share/doc/kymo" / recorded);
  return paths;
}

}  // namespace

std::vector<SourceLine> read_syntax(std::string_view contents, std::string_view path) {
  const Language language = language_of(path);
  std::vector<SourceLine> lines;
  std::string closer;
  while (!contents.empty()) {
    const size_t length = std::min(contents.find('\n'), contents.size());
    SourceLine& line = lines.emplace_back(SourceLine{shown(contents.substr(0, length))});
    contents.remove_prefix(std::min(length + 1, contents.size()));
    for (size_t start = 0; start < line.text.size(); start = line.runs.back().end) {
      const SourceLine::Run run = next_run(line.text, start, language, closer);
      if (!line.runs.empty() && line.runs.back().syntax == run.syntax) line.runs.pop_back();
      line.runs.push_back(run);
    }
  }
  return lines;
}

std::string absolute_path_of(const Dictionary& dictionary, const Site& site) {
  std::string ending = std::filesystem::path(dictionary.text(site.file)).lexically_normal();
  if (ending.empty() || ending.starts_with('/')) return {};
  while (ending.starts_with("../")) ending.erase(0, 3);
  ending.insert(0, "/");
  // A macro has its function's name, alone or within a signature.
  const std::string signature = " " + dictionary.text(site.function) + "(";
  std::set<std::string> paths;
  std::set<std::string> with_function;
  for (SiteId id = 0; dictionary.has_site(id); ++id) {
    const Site& code = dictionary.site(id);
    const std::string& path = dictionary.text(code.file);
    if (code.module == 0 || !path.starts_with('/') || !path.ends_with(ending)) continue;
    paths.insert(path);
    if (code.name == site.name || signature.find(" " + dictionary.text(code.name) + "(") != std::string::npos)
      with_function.insert(path);
  }
  return paths.size() == 1 ? *paths.begin() : with_function.size() == 1 ? *with_function.begin() : "";
}

Result<SourceFile> parse_source(const std::string& path, const std::string& contents) {
  if (std::ranges::count(contents, '\n') > kMaxSourceLines)
    return Error{"cannot read " + path + ": it has over 1,048,576 lines"};
  Result<std::string> text = decode_text(contents);
  if (!text.ok()) return Error{"cannot read " + path + ": " + text.error().message};
  return SourceFile{path, 0, read_syntax(*text, path)};
}

Result<SourceFile> load_source(const std::string& recorded, const PathSubstitutions& substitutions,
                               const std::string& near, const std::string& absolute) {
  for (const std::string& path : candidates_for(recorded, substitutions, near, absolute)) {
    const RegularFile file(path, kMaxSourceBytes);
    if (!file.is_regular()) continue;
    if (!file.is_fit()) return Error{"cannot read " + path + ": it is over 16 MiB"};
    Result<std::string> contents = read_small_file(file.safe_path());
    struct stat status {};
    if (!contents.ok() || stat(file.safe_path().c_str(), &status) != 0) return Error{"cannot read " + path};
    std::error_code error;
    Result<SourceFile> source = parse_source(std::filesystem::absolute(path, error), *contents);
    if (source.ok()) source->changed = status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec;
    return source;
  }
  return Error{recorded + " is not on this machine, or has moved"};
}

Result<std::vector<std::string>> editor_arguments(const std::string& command, const std::string& path, uint32_t line) {
  // Kymo uses no shell, but the user's command may: terminals and remote shells join their arguments into one line.
  const auto is_special = [](unsigned char letter) {
    return letter < ' ' || std::string_view("\"$&'();<>\\`|").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!path.starts_with('/') || std::any_of(path.begin(), path.end(), is_special) ||
      path.find(" -") != std::string::npos || path.find(" +") != std::string::npos)
    return Error{"the file's path could be taken for a command or an option, so it is not given to an editor"};
  std::vector<std::string> words;
  std::istringstream in(command.find("{file}") != std::string::npos ? command : command + " {file}");
  for (std::string word; in >> std::quoted(word);) {
    if (words.empty() && word.find("{file}") != std::string::npos) break;
    for (const auto& [name, value] : {std::pair{"{line}", std::to_string(line)}, {"{file}", path}}) {
      if (const size_t position = word.find(name); position != std::string::npos)
        word.replace(position, std::strlen(name), value);
    }
    words.push_back(word);
  }
  if (words.size() < 2) return Error{"the command needs a program before {file}"};
  return words;
}

std::pair<std::string, std::string> substitution_for(std::string recorded, std::string actual) {
  for (;;) {
    const auto start_of_last = [](const std::string& path) {
      return path.size() < 2 ? 0 : path.rfind('/', path.size() - 2) + 1;
    };
    const size_t one = start_of_last(recorded);
    const size_t other = start_of_last(actual);
    if (recorded.empty() || recorded == "/" || recorded.substr(one) != actual.substr(other)) return {recorded, actual};
    recorded.resize(one);
    actual.resize(other);
  }
}

}  // namespace kymo::analysis
