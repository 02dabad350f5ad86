// kymo-manual FOLDER writes the man pages and the completions there, as they lie under /usr/share.
#include <filesystem>
#include <map>

#include "client/capture/storage/file.hpp"
#include "client/cli/console.hpp"
#include "client/cli/manual/writers.hpp"

using namespace kymo;
using namespace kymo::cli;
namespace fs = std::filesystem;

int main(int count, char** arguments) {
  if (count != 2) return fail({"kymo-manual needs a folder"});
  const CommandHelp program = describe_program();
  std::map<std::string, std::string> files{{"man/man1/kymo.1", man_page_of_program(program)},
                                           {"man/man1/kymo-viewer.1", ".so man1/kymo-view.1\n"},
                                           {"man/man1/kymo-demo.1", ".so man1/kymo.1\n"},
                                           {"bash-completion/completions/kymo", bash_completions(program)},
                                           {"zsh/vendor-completions/_kymo", zsh_completions(program)},
                                           {"fish/vendor_completions.d/kymo.fish", fish_completions(program)}};
  for (const CommandHelp& command : program.commands)
    files["man/man1/kymo-" + command.name + ".1"] = man_page_of(command);
  for (const auto& [name, text] : files) {
    const fs::path path = fs::path(arguments[1]) / name;
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    if (const Status status = write_whole_file(path, as_bytes(text)); !status.ok()) return fail(status.error());
  }
}
