// Names of functions in Rust, in Go, and in stripped code.
#include <doctest/doctest.h>

#include <random>
#include <set>

#include "client/symbols/native/module.hpp"
#include "tests/client/analysis/identity/split.hpp"
#include "tests/support/ordinary_user.hpp"

namespace kymo::test {
namespace {

std::string name_from(const std::string& symbol) {
  CodeFrame frame;
  frame.set_symbol(symbol);
  return frame.name;
}

void build_go(const Folder& folder, const std::string& path, const std::string& link_flags) {
  must_succeed(run({"go", "build", "-o", path, "-ldflags=" + link_flags, source_named("split.go")},
                   {"GOCACHE=" + folder / "cache", "GOPATH=" + folder / "go", "GOTOOLCHAIN=local"}));
}

/// The names in the module's code, every few bytes.
std::set<std::string> names_in_code(const std::string& path) {
  Modules modules({});
  Module& module = modules.find(id_of_file(path) + " " + path);
  const ElfSection text = module.binary()->section(".text");
  std::set<std::string> names;
  for (uint64_t offset = 0; offset < text.bytes.size(); offset += 8) {
    for (const CodeFrame& frame : module.frames_at(text.address + offset)) names.insert(frame.name);
  }
  return names;
}

}  // namespace

TEST_SUITE("symbols") {
  TEST_CASE("Rust's symbols are spelt as Rust spells them") {
    CHECK(name_from("_ZN40_$LT$app..Mapper$u20$as$u20$app..Job$GT$3run17h30aa0123456789abE.llvm.77") ==
          "<app::Mapper as app::Job>::run");
    CHECK(name_from("_RNvCs12ab_4bank8withdraw") == "bank::withdraw");
    CHECK(name_from("_ZN4bank8withdrawEv.cold") == "bank::withdraw");
    CHECK(name_from("_Rubbish") == "_Rubbish");
    CHECK(name_from("runtime.asmcgocall.abi0") == "runtime.asmcgocall");
  }

  TEST_CASE("a short symbol that stands for an endless name is cut") {
    // Each tuple has the one before it twice.
    constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::string symbol = "INvC1a1f";
    size_t previous = symbol.size();
    symbol += "TuuE";
    for (int level = 0; level < 60; ++level) {
      const std::string earlier{'B', kDigits[(previous - 1) / 62], kDigits[(previous - 1) % 62], '_'};
      previous = symbol.size();
      symbol.append("T").append(earlier).append(earlier).append("E");
    }
    const std::string name = name_from("_R" + symbol + "E");
    CHECK(name.starts_with("a::f::<((), ()), "));
    CHECK(name.size() <= kLongestSymbol);
  }

  TEST_CASE("MiniDebugInfo names a stripped program, unless it is damaged") {
    const Folder folder;
    must_succeed(run({"sh", "-ec", R"(cd "$0"; objcopy --only-keep-debug "$1" mini; objcopy --strip-debug mini; xz mini
        head -c 300 mini.xz > cut.xz; objcopy --strip-all "$1" bare
        objcopy --add-section .gnu_debugdata=mini.xz bare whole; objcopy --add-section .gnu_debugdata=cut.xz bare cut)",
                      folder.path(), built("kymo-busy")}));
    CHECK(names_in_code(folder / "whole").contains("work::heavy"));
    CHECK(!names_in_code(folder / "cut").contains("work::heavy"));
  }

  TEST_CASE("Go's table gives the names and lines that DWARF has, and damage to it does no harm") {
    const Folder folder;
    build_go(folder, folder / "split", "");
    Modules modules({});
    Module& module = modules.find(id_of_file(folder / "split") + " " + folder / "split");
    const ElfSection text = module.binary()->section(".text");
    const Bytes whole = module.binary()->section(".gopclntab").bytes;
    const GoTable table(whole, text.address, text.bytes.size());
    int compared = 0;
    for (uint64_t address = text.address; address < text.address + text.bytes.size(); address += 4) {
      const std::optional<CodeFrame> frame = table.frame_at(address);
      if (!frame || !frame->name.starts_with("main.") || frame->line == 0) continue;
      const std::vector<CodeFrame> expected = module.frames_at(address);
      CHECK(frame->name == expected.at(0).name);
      CHECK(frame->file == expected.back().file);
      CHECK(frame->line == expected.back().line);
      ++compared;
    }
    CHECK(compared > 50);

    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
      std::vector<uint8_t> bytes(whole.begin(), round % 3 == 0
                                                    ? whole.begin() + static_cast<ptrdiff_t>(random() % whole.size())
                                                    : whole.end());
      for (int change = 0; change < 2000 && bytes.size() > 72; ++change)
        bytes[change == 0 ? random() % 72 : random() % bytes.size()] = static_cast<uint8_t>(random());
      const GoTable damaged(bytes, text.address, text.bytes.size());
      size_t longest = 0;
      for (int look = 0; look < 100; ++look)
        longest = std::max(
            longest, damaged.frame_at(text.address + random() % text.bytes.size()).value_or(CodeFrame()).name.size());
      CHECK(longest <= kLongestSymbol);
    }
  }
}

TEST_SUITE("languages") {
  TEST_CASE("an 80/20 split in Rust is found by its names, in both manglings") {
    for (const Words& flags : std::vector<Words>{{"-g"}, {"-Csymbol-mangling-version=v0"}}) {
      OrdinaryUser user;
      must_succeed(run({KYMO_RUSTC, "-O", flags[0], "-o", user.folder / "split", source_named("split.rs")}));
      check_language(samples(user.record({"--", user.folder / "split"})), "<split::Heavy as split::Job>::run",
                     "<split::Light as split::Job>::run");
    }
  }

  TEST_CASE("an 80/20 split in Go is found by its names, also when it is stripped" *
            doctest::skip(!has_perf_events())) {
    for (const char* flags : {"", "-s -w"}) {
      OrdinaryUser user;
      build_go(user.folder, user.folder / "split", flags);
      check_language(samples(user.record({"--", user.folder / "split"})), "main.(*worker).heavy",
                     "main.(*worker).light");
    }
  }
}

}  // namespace kymo::test
