#include "client/cli/reshape_options.hpp"

namespace kymo::cli {

void add_reshaping(CLI::App& command, std::vector<ReshapeOption>& steps) {
  using Kind = ReshapeStep::Kind;
  constexpr const char* kGroup = "Reshaping the stacks, in the order given";
  const auto add_named = [&](const char* flag, Kind kind, const char* type, const char* help) {
    const auto take = [&steps, kind](const std::vector<std::string>& names) { steps.push_back({kind, names.back()}); };
    command.add_option_function<std::vector<std::string>>(flag, take, help)
        ->type_name(type)
        ->allow_extra_args(false)
        ->trigger_on_parse()
        ->group(kGroup);
  };
  add_named("--merge", Kind::merge, "NAME", "Give this function's self time and callees to its caller");
  add_named("--focus", Kind::focus, "NAME", "Keep the stacks that contain this function, and start them there");
  add_named("--drop", Kind::drop, "NAME", "Leave out the stacks that contain this function");
  add_named("--fold-library", Kind::fold_library, "LIBRARY",
            "Show a module, or a source folder or file, as one function: libc, third_party/zlib");
  add_named("--fold-recursion-of", Kind::fold_recursion, "NAME", "Count this function's inner calls to the outermost");
  command
      .add_flag_callback(
          "--fold-recursion", [&steps] { steps.push_back({Kind::fold_recursion}); }, "Do that for every function")
      ->trigger_on_parse()
      ->group(kGroup);
  const auto take_grouping = [&steps](const std::string& word) {
    if (word != "site" && word != "file" && word != "module")
      throw CLI::ValidationError("--by", "'" + word + "' is not one of site|file|module");
    steps.push_back({word == "site"   ? Kind::group_by_site
                     : word == "file" ? Kind::group_by_file
                                      : Kind::group_by_module});
  };
  command.add_option_function<std::string>("--by", take_grouping, "A row for each source site, file or module")
      ->type_name("site|file|module")
      ->trigger_on_parse()
      ->group(kGroup);
}

}  // namespace kymo::cli
