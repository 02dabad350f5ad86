// Tests that a capture is only data: whatever files its paths name, Kymo neither blocks on them nor runs them.
#include <doctest/doctest.h>

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "client/analysis/source/source.hpp"
#include "client/symbols/native/module.hpp"
#include "client/symbols/native/regular_file.hpp"
#include "server/observe/sources/module.hpp"
#include "tests/fuzz/caps.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;
using kymo::fuzz::run_capped;

TEST_SUITE_BEGIN("paths");

namespace {

/// A FIFO that tells whether anything has opened it.
class WatchedFifo {
 public:
  explicit WatchedFifo(const std::string& path) {
    std::filesystem::remove(path);
    REQUIRE(mkfifo(path.c_str(), 0600) == 0);
    REQUIRE(inotify_add_watch(events_.descriptor(), path.c_str(), IN_CLOSE_NOWRITE) >= 0);
  }

  [[nodiscard]] bool was_opened() const {
    char bytes[sizeof(inotify_event)];
    return read(events_.descriptor(), bytes, sizeof bytes) > 0;
  }

 private:
  File events_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "events"};
};

std::string module_for(const std::string& path) {
  return std::string(sources::Image(path.c_str()).id().data()) + " " + path;
}

/// What is known of the function in split_dwarf.c.
std::string function_in(const std::string& path) {
  return run_capped({256, 1}, [&]() -> std::string {
    Modules modules({});
    Module& module = modules.find(module_for(path));
    for (uint64_t address = 0; address < 0x20000; ++address) {
      const ElfSymbol* symbol = module.symbol_at(address);
      if (symbol == nullptr || std::string_view(symbol->name) != "named") continue;
      const CodeFrame frame = module.frames_at(address).at(0);
      return frame.name + (frame.own_line != 0 ? " with its line" : "");
    }
    return "none";
  });
}

}  // namespace

TEST_CASE("only a regular file of bounded size is read as a source or a module") {
  const Folder folder;
  const WatchedFifo trap(folder / "fifo");
  std::filesystem::create_symlink(folder / "fifo", folder / "link");
  for (const std::string& path :
       {folder / "fifo", folder / "link", folder.path(), std::string("/dev/zero"), std::string("/proc/self/status")}) {
    CAPTURE(path);
    CHECK_FALSE(RegularFile(path).is_fit());
    CHECK(contains(load_source(path, {}, "").error().message, "is not on this machine"));
    CHECK(Modules({{folder.path()}}).find("0123 " + path).binary() == nullptr);
    CHECK(ElfFile::open(path) == nullptr);
  }
  CHECK_FALSE(trap.was_opened());

  write_file(folder / "source", std::string((1U << 20U) + 1, '\n'));
  CHECK(contains(load_source(folder / "source", {}, "").error().message, "over 1,048,576 lines"));
  std::filesystem::resize_file(folder / "source", (16U << 20U) + 1);
  CHECK(contains(load_source(folder / "source", {}, "").error().message, "over 16 MiB"));
  CHECK_FALSE(RegularFile(folder / "source" + '\0' + "more").exists());

  std::filesystem::copy_file(built("kymo-split-dwarf.so"), folder / "module");
  CHECK(ElfFile::open(folder / "module") != nullptr);
  std::filesystem::resize_file(folder / "module", kMaxModuleBytes + 1);
  CHECK(ElfFile::open(folder / "module") == nullptr);
}

TEST_CASE("a module's debug link, alt link and split DWARF are not followed to a FIFO") {
  const Folder folder;
  const std::string path = folder / "module";
  const std::string bytes = read_file(built("kymo-split-dwarf.so"));
  write_file(path, bytes);
  CHECK(function_in(path) == "named with its line");

  SUBCASE("split DWARF") {
    // The name is relative, and is looked for beside the module first.
    REQUIRE(run({KYMO_OBJCOPY, "--dump-section", ".debug_str=" + folder / "names", path}).status == 0);
    const std::string names = read_file(folder / "names");
    const size_t end = names.find(".dwo");
    REQUIRE(end != std::string::npos);
    const size_t start = names.rfind('\0', end) + 1;
    const std::string name = names.substr(start, end - start) + ".dwo";
    REQUIRE(name[0] != '/');
    std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
    const WatchedFifo trap(folder / name);
    CHECK(function_in(path) == "named");
    CHECK_FALSE(trap.was_opened());
  }
  SUBCASE("an alt link to a regular file is followed") {
    write_file(folder / "link", std::string("shared\0id", 9));
    write_file(folder / "shared", bytes);
    REQUIRE(run({KYMO_OBJCOPY, "--add-section", ".gnu_debugaltlink=" + folder / "link", path}).status == 0);
    CHECK(function_in(path) == "named with its line");
  }
  for (const std::string section : {".gnu_debugaltlink", ".gnu_debuglink"}) {
    SUBCASE(section.c_str()) {
      write_file(folder / "link", std::string("fifo\0\0\0\0crc.", 12));
      Words command{KYMO_OBJCOPY, "--add-section", section + "=" + folder / "link", path};
      if (section == ".gnu_debuglink") command.emplace_back("--strip-debug");
      REQUIRE(run(command).status == 0);
      const WatchedFifo trap(folder / "fifo");
      CHECK(function_in(path) == "named");
      CHECK_FALSE(trap.was_opened());
    }
  }
}

TEST_CASE("a module is read once, by however many paths it is named") {
  const std::string path = built("kymo-split-dwarf.so");
  Modules modules({});
  Module& module = modules.find(module_for(path));
  CHECK(module.binary() != nullptr);
  CHECK(&modules.find(module_for("/./" + path)) == &module);
}

TEST_CASE("a source's path reaches an editor only as a path") {
  CHECK(*editor_arguments("\"my editor\" -g {file}:{line}", "/my src/{line}.c", 7) ==
        Words{"my editor", "-g", "/my src/{line}.c:7"});
  CHECK(*editor_arguments("edit", "/a-b/c++.c", 7) == Words{"edit", "/a-b/c++.c"});
  for (const char* path :
       {"", "-c", "+quit", "a.c", "/a;b", "/$(b)", "/`b`", "/a|b", "/a\nb", "/a'b", "/a -c", "/a +b"})
    CHECK(contains(editor_arguments("edit {file}", path, 1).error().message, "not given to an editor"));
  for (const char* command : {"", "{file}", "{file} {line}"})
    CHECK(contains(editor_arguments(command, "/bin/true", 1).error().message, "needs a program"));
}
