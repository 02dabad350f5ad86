#include "client/capture/model/function_identity.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>

namespace kymo::capture {
namespace {

using SiteOrigin = FunctionSite::Origin;

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kCallOperator = "operator()";

// Signatures. They come from __PRETTY_FUNCTION__ of GCC or Clang, or from the demangler.

/// 1 for an opening bracket of any kind, and -1 for a closing one.
int nesting_of(char letter) {
  if (std::string_view("(<[{").find(letter) != kNone) return 1;
  return std::string_view(")>]}").find(letter) != kNone ? -1 : 0;
}

/// The position of the `opening` bracket that matches the one at `close`, or kNone.
size_t opening_bracket(std::string_view text, size_t close, char opening) {
  int depth = 0;
  for (size_t at = close + 1; at-- != 0;) {
    if (text[at] == text[close]) ++depth;
    if (text[at] == opening && --depth == 0) return at;
  }
  return kNone;
}

/// Moves "[with T = int; U = char]" (GCC) or "[T = int, U = char]" (Clang) from the end of `signature` to the result.
std::vector<std::string_view> take_template_arguments(std::string_view& signature) {
  const size_t open = signature.ends_with(']') ? opening_bracket(signature, signature.size() - 1, '[') : kNone;
  if (open == kNone || open == 0 || signature[open - 1] != ' ') return {};
  std::string_view list = signature.substr(open + 1, signature.size() - open - 2);
  signature = signature.substr(0, open - 1);
  if (list.starts_with("with ")) list.remove_prefix(std::string_view("with ").size());

  std::vector<std::string_view> arguments;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at + 1 < list.size(); ++at) {
    depth += nesting_of(list[at]);
    if (depth != 0 || (list[at] != ';' && list[at] != ',') || list[at + 1] != ' ') continue;
    arguments.push_back(list.substr(start, at - start));
    start = at + 2;
  }
  arguments.push_back(list.substr(start));
  return arguments;
}

/// The last parameter list with the qualifiers after it, or nothing if the signature ends otherwise.
std::string_view parameters_of(std::string_view signature) {
  const size_t close = signature.rfind(')');
  if (close == kNone || signature.find_first_of(":>", close) != kNone) return {};
  const size_t open = opening_bracket(signature, close, '(');
  return open != kNone && open != 0 ? signature.substr(open) : std::string_view();
}

/// A class that is local to a member function has that function's qualifiers in its scope: "Mesh::load() const::Part".
std::string_view without_qualifiers(std::string_view scope) {
  for (const std::string_view qualifier : {" mutable", " &&", " &", " volatile", " const"}) {
    if (scope.ends_with(qualifier)) scope.remove_suffix(qualifier.size());
  }
  return scope;
}

/// The scopes at the end of `text`, innermost first. "void Mesh::Impl::" gives "Impl" and "Mesh".
std::vector<std::string_view> scopes_at_end(std::string_view text) {
  std::vector<std::string_view> scopes;
  while (text.ends_with("::")) {
    text.remove_suffix(2);
    size_t start = without_qualifiers(text).size();
    for (int depth = 0; start != 0; --start) {
      const char letter = text[start - 1];
      if (depth == 0 && std::string_view(": *&(").find(letter) != kNone) break;
      depth = std::max(depth - nesting_of(letter), 0);
    }
    scopes.push_back(text.substr(start));
    text = text.substr(0, start);
  }
  return scopes;
}

/// Whether the function is a member of a class inside a function, as in "load()::Part::read()". One function may have
/// several classes of one name.
bool is_in_local_class(std::string_view signature, std::string_view parameters) {
  std::string_view head = signature.substr(0, static_cast<size_t>(parameters.data() - signature.data()));
  head = head.substr(0, head.rfind("::") + 2);
  return std::ranges::any_of(scopes_at_end(head), [](std::string_view scope) {
    return !scope.starts_with('(') && without_qualifiers(scope).ends_with(')');
  });
}

bool is_anonymous_namespace(std::string_view scope) {
  return scope == "{anonymous}" || scope == "(anonymous namespace)";
}

/// Clang calls every lambda "operator()". This turns its "audio()::(anonymous class)::operator()(int) const" into GCC's
/// "audio()::<lambda(int)>", given the scopes before "operator()" and the parameters after it.
std::string lambda_name(const std::vector<std::string_view>& scopes, std::string_view parameters) {
  std::string name;
  for (size_t level = scopes.size(); level-- != 0;) {
    const std::string_view scope = scopes[level];
    const bool is_enclosing_lambda =
        level != 0 && scope.starts_with('(') && scopes[level - 1].starts_with(kCallOperator);
    if (is_anonymous_namespace(scope)) {
      name += "{anonymous}::";
    } else if (is_enclosing_lambda) {
      name.append("<lambda").append(without_qualifiers(scopes[--level].substr(kCallOperator.size()))).append(">::");
    } else if (level != 0) {
      name.append(scope).append("::");
    }
  }
  return name.append("<lambda").append(without_qualifiers(parameters)).append(">");
}

/// Fills in what a macro's signature says beyond the function's name.
void read_macro_signature(Function& function) {
  const FunctionSite& site = function.site;
  std::string_view signature = site.signature;
  function.template_arguments = take_template_arguments(signature);
  function.parameters = parameters_of(signature);
  const std::string_view head = signature.substr(0, signature.size() - function.parameters.size());
  if (function.parameters.empty() || !head.ends_with(site.name)) return;
  function.scopes = scopes_at_end(head.substr(0, head.size() - site.name.size()));
  if (site.name == kCallOperator && !function.scopes.empty() && function.scopes[0].starts_with('(')) {
    function.name = lambda_name(function.scopes, function.parameters);
    function.scopes.clear();
    function.is_known_by_line = true;
  }
  std::erase_if(function.scopes, is_anonymous_namespace);
}

// Files.

/// A relative path loses its leading "..", since the folder that the compiler ran in is not known.
std::string normalized(std::string_view file) {
  const std::string path = std::filesystem::path(file).lexically_normal();
  std::string_view rest = path;
  while (rest.starts_with("../")) rest.remove_prefix(3);
  return std::string(rest);
}

bool is_header(std::string_view file) {
  const std::string_view name = path_suffix(file, 1);
  const size_t dot = name.rfind('.');
  if (dot == kNone) return !name.empty();  // the C++ library's headers have no extension
  constexpr std::string_view kEndings[] = {".h", ".H", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tcc", ".tpp"};
  return std::ranges::count(kEndings, name.substr(dot)) != 0;
}

/// Translation units reach one header by different include paths and links.
bool is_same_header(const Function& one, const Function& other) {
  if (one.site.origin != SiteOrigin::declared) return path_suffix(one.file, 2) == path_suffix(other.file, 2);
  const auto is_suffix = [](const std::string& part, const std::string& whole) {
    return whole.ends_with("/" + part) || whole == part;
  };
  return is_suffix(one.file, other.file) || is_suffix(other.file, one.file);
}

Function describe(const FunctionSite& site) {
  Function function{.site = site, .name = std::string(site.name), .file = normalized(site.file)};
  const bool is_declared = site.origin == SiteOrigin::declared;
  if (!is_header(function.file))
    function.module_path = is_declared ? site.module : site.module.substr(site.module.find(' ') + 1);

  // A C function's signature is its name, perhaps with an ending of the compiler's, such as ".cold", or a number.
  const std::string_view ending = site.signature.starts_with(site.name) ? site.signature.substr(site.name.size()) : "?";
  if (ending.empty() || ending.starts_with('.') || ending.starts_with(" #")) {
    function.discriminator = ending.substr(std::min(ending.find(" #"), ending.size()));
    // GCC gives a lambda its signature as its name, and gives no parameters for an inlined C++ function that is static.
    function.is_known_by_line = is_declared ? site.name.find("<lambda(") != kNone : !function.file.ends_with(".c");
    return function;
  }
  function.discriminator = site.signature;
  if (is_declared) {
    read_macro_signature(function);
  } else {
    function.parameters = parameters_of(site.signature.substr(0, site.signature.rfind(" #")));
  }
  function.is_known_by_line |= function.parameters.empty() || is_in_local_class(site.signature, function.parameters);
  return function;
}

/// Without debug information only the build id says that two modules are the same.
std::string_view module_key(const Function& function) {
  const FunctionSite& site = function.site;
  if (site.origin == SiteOrigin::declared || function.module_path.empty()) return function.module_path;
  const std::string_view build_id = site.module.substr(0, site.module.find(' '));
  return site.line != 0 || build_id == "?" ? path_suffix(function.module_path, 1) : build_id;
}

/// Whether the function comes from machine code, and has not been merged into another.
bool is_code(const Function& function) {
  return function.site.origin != SiteOrigin::declared && !function.sites.empty();
}

void absorb(Function& function, Function& copy) {
  function.sites.insert(function.sites.end(), copy.sites.begin(), copy.sites.end());
  function.site.keeps_name |= copy.site.keeps_name;
  copy.sites.clear();
}

/// Joins the sites that agree in signature, file and module.
void join_equals(std::vector<Function>& functions) {
  constexpr size_t kMostHeadersCompared = 64;
  using Key = std::tuple<bool, std::string_view, std::string_view, std::string_view, uint32_t>;
  std::map<Key, std::vector<Function*>> known;
  for (Function& function : functions) {
    const bool is_declared = function.site.origin == SiteOrigin::declared;
    const bool in_header = is_header(function.file);
    // Only a macro's line can differ between the sites of one function.
    const bool has_line = function.is_known_by_line || (in_header && !is_declared);
    std::vector<Function*>& candidates =
        known[{is_declared, function.discriminator, in_header ? path_suffix(function.file, 1) : function.file,
               module_key(function), has_line ? function.site.line : 0}];
    const auto same = std::ranges::find_if(
        candidates, [&](const Function* other) { return !in_header || is_same_header(function, *other); });
    if (same != candidates.end()) {
      absorb(**same, function);
    } else if (candidates.size() < kMostHeadersCompared) {
      candidates.push_back(&function);
    }
  }
}

/// Joins a copy of machine code that lacks parameters, or lacks a file, to the function that has both.
void join_incomplete_copies(std::vector<Function>& functions) {
  std::map<std::tuple<std::string_view, std::string_view, uint32_t>, Function*> by_line;
  std::map<std::string_view, Function*> in_headers;  // by signature
  const auto line_key = [](const Function& each) {
    return std::tuple(is_header(each.file) ? path_suffix(each.file, 2) : each.file, module_key(each), each.site.line);
  };
  for (Function& function : functions) {
    if (!is_code(function) || function.parameters.empty() || function.site.line == 0) continue;
    by_line.emplace(line_key(function), &function);
    if (is_header(function.file)) in_headers.emplace(function.discriminator, &function);
  }
  for (Function& copy : functions) {
    if (!is_code(copy)) continue;
    if (const auto found = by_line.find(line_key(copy)); copy.parameters.empty() && found != by_line.end()) {
      absorb(*found->second, copy);
    } else if (copy.file.empty() && in_headers.contains(copy.discriminator)) {
      absorb(*in_headers[copy.discriminator], copy);
    }
  }
}

/// Users know a function of the C library as one, although its work may be spread over a header's inline wrapper, one
/// of Kymo's preloaded hooks, the library itself and the kernel's vDSO. This joins those parts.
void join_c_library_parts(std::vector<Function>& functions) {
  const auto module_of = [](const Function& each) {
    return path_suffix(each.site.module.substr(each.site.module.find(' ') + 1), 1);
  };
  const auto is_library = [&](const Function& each) {
    return is_code(each) && (module_of(each).starts_with("libc.so") || module_of(each).starts_with("ld-musl"));
  };
  const auto is_outer_or_inner_part = [&](const Function& each) {
    const bool is_wrapper = each.parameters.empty() && path_suffix(each.file, 2).starts_with("bits/");
    return is_code(each) && (is_wrapper || module_of(each) == "[vdso]" || module_of(each).starts_with("libkymo-"));
  };
  auto whole = std::ranges::find_if(functions, is_library);
  // A static program has the library inside it.
  const auto is_own = [&](const Function& each) { return is_code(each) && !is_outer_or_inner_part(each); };
  const bool is_static = whole == functions.end() && std::ranges::count_if(functions, is_own) == 1;
  if (is_static) whole = std::ranges::find_if(functions, is_own);
  if (whole == functions.end()) return;
  for (Function& part : functions) {
    if (&part != &*whole && is_outer_or_inner_part(part) && (!is_static || module_of(part) == "[vdso]"))
      absorb(*whole, part);
  }
}

/// Joins a macro to the instrumented function that it stands in: the last one in its file that starts before it.
void join_macros_to_instrumented(std::vector<Function>& functions) {
  std::map<std::pair<std::string_view, uint32_t>, Function*> starts;
  for (Function& function : functions) {
    if (is_code(function)) starts.emplace(std::pair(path_suffix(function.file, 1), function.site.line), &function);
  }
  for (Function& macro : functions) {
    if (macro.site.origin != SiteOrigin::declared || macro.sites.empty()) continue;
    const std::string_view file = path_suffix(macro.file, 1);
    const auto after = starts.upper_bound({file, macro.site.line});
    if (after != starts.begin() && std::prev(after)->first.first == file) absorb(*std::prev(after)->second, macro);
  }
}

}  // namespace

std::string_view path_suffix(std::string_view path, size_t count) {
  size_t start = path.size();
  for (; count != 0; --count) {
    start = start != 0 ? path.rfind('/', start - 1) : kNone;
    if (start == kNone) return path;
  }
  return path.substr(std::min(start + 1, path.size()));
}

std::vector<Function> identify_functions(std::span<const FunctionSite> sites) {
  std::vector<Function> functions;
  functions.reserve(sites.size());
  for (size_t index = 0; index < sites.size(); ++index) functions.emplace_back(describe(sites[index])).sites = {index};
  // The result must not depend on the order in which the sites were first seen.
  const auto order_of = [](const Function& each) {
    return std::tie(each.file, each.site.line, each.discriminator, each.module_path, each.site.module);
  };
  std::ranges::sort(functions, {}, order_of);
  join_equals(functions);
  join_incomplete_copies(functions);
  join_c_library_parts(functions);
  join_macros_to_instrumented(functions);
  std::erase_if(functions, [](const Function& each) { return each.sites.empty(); });
  return functions;
}

}  // namespace kymo::capture
