// Decides which sites of one name belong to the same function.
//
// A function can have several sites: its inlined and out-of-line copies, one for each translation unit that includes
// it, or one for each macro in its body. Different functions can share a name: static functions, overloads, lambdas,
// and members of nested classes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kymo::capture {

/// What a site records of the function that it is named after. The strings must outlive any Function that is made from
/// it.
struct FunctionSite {
  enum class Origin : uint8_t {
    declared,      // by a macro such as KYMO_FUNCTION, or by an imported file
    instrumented,  // by -finstrument-functions
    sampled,       // a frame of a sample, a wait or an allocation
  };

  Origin origin = Origin::declared;
  std::string_view name;
  std::string_view signature;
  std::string_view file;
  std::string_view module;  // in the form that observation.hpp describes; an importer gives only a path
  uint32_t line = 0;
  bool keeps_name = false;  // the other functions of this name are qualified, and this one is not
};

/// One function, with its signature taken apart.
struct Function {
  FunctionSite site;          // the most informative of its sites
  std::vector<size_t> sites;  // all of them, as indices into the list that was given

  std::string name;                                  // the site's, except that Clang's lambdas are spelled as GCC's are
  std::vector<std::string_view> scopes;              // the classes and namespaces around `name`, innermost first
  std::string_view parameters;                       // "(int) const", or empty if they are not known
  std::vector<std::string_view> template_arguments;  // each like "T = int"
  std::string_view discriminator;  // the part of the signature that separates it from others in its file
  std::string file;                // normalized
  std::string_view module_path;    // empty for a function in a header, which many modules can contain
  bool is_known_by_line = false;   // its signature does not identify it within its file
};

/// Groups sites that have one name by their function. Functions are ordered by file and line.
std::vector<Function> identify_functions(std::span<const FunctionSite> sites);

/// The last `count` components of a path, or all of it if it has fewer.
std::string_view path_suffix(std::string_view path, size_t count);

}  // namespace kymo::capture
