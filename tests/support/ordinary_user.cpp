// Copies the built programs to a shared folder, and runs them without privileges.
#include "tests/support/ordinary_user.hpp"

#include <filesystem>

namespace kymo::test {

namespace fs = std::filesystem;

OrdinaryUser::OrdinaryUser(Perf perf) : perf_(perf) {
  fs::create_directory(folder / "home");
  for (const std::string& path : {folder.path(), folder / "home"}) fs::permissions(path, fs::perms::all);
  // Kymo looks for its libraries in lib, beside the folder that it is in.
  fs::create_directory(folder / "bin");
  fs::create_directory_symlink(".", folder / "lib");
  for (const fs::directory_entry& entry : fs::directory_iterator(built("../lib"))) {
    const std::string name = entry.path().filename();
    if (name.starts_with("libkymo") && contains(name, ".so")) fs::copy_file(entry, folder / name);
  }
}

std::string OrdinaryUser::program(const std::string& name) const {
  std::string path = folder / (name == "kymo" ? "bin/kymo" : name);
  if (!fs::exists(path)) fs::copy_file(built(name), path);
  fs::permissions(path, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
  return path;
}

Words OrdinaryUser::command(const Words& words) const {
  constexpr const char* kRules[] = {"allow", "refuse", "kill"};
  Words all{built("kymo-confine"), kRules[static_cast<size_t>(perf_)], "env"};
  all.push_back("LD_LIBRARY_PATH=" + folder.path());
  for (const std::string name : {"XDG_RUNTIME_DIR=", "XDG_CACHE_HOME="}) all.push_back(name + (folder / "home"));
  all.insert(all.end(), words.begin(), words.end());
  return all;
}

std::string OrdinaryUser::record(const Words& arguments, const Words& variables) {
  std::string path = folder / (std::to_string(++captures_) + ".kymo");
  Words words{program("kymo"), "record", "-o", path};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const Outcome outcome = run(command(words), variables);
  if (outcome.status != 0) throw std::runtime_error("kymo record failed: " + outcome.errors);
  return path;
}

}  // namespace kymo::test
