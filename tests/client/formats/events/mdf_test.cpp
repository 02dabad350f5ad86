// Tests the MDF export. Debian has no MDF reader, so this file has a strict one, which follows the links between
// blocks.
#include <cstring>

#include "tests/client/formats/every_kind.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

struct Block {
  Block(const std::string& whole, uint64_t start, const std::string& id) : file(whole), offset(start) {
    REQUIRE(offset % 8 == 0);
    REQUIRE(file.substr(offset, 4) == "##" + id);
    REQUIRE(offset + size() <= file.size());
  }

  template <typename Number = uint64_t>
  [[nodiscard]] Number at(uint64_t position) const {
    Number number{};
    REQUIRE(offset + position + sizeof number <= file.size());
    std::memcpy(&number, file.data() + offset + position, sizeof number);
    return number;
  }
  [[nodiscard]] uint64_t size() const { return at(8); }
  [[nodiscard]] uint64_t link(uint64_t index) const { return at(24 + 8 * index); }
  [[nodiscard]] Block follow(uint64_t index, const std::string& id) const { return {file, link(index), id}; }
  [[nodiscard]] std::string text_at(uint64_t position) const { return file.c_str() + offset + position; }
  [[nodiscard]] std::string text(uint64_t index) const { return follow(index, "TX").text_at(24); }

  const std::string& file;
  uint64_t offset;
};

std::string value_of(const Block& channel, const Block& data, uint64_t record) {
  const uint64_t position = 24 + record + channel.at<uint32_t>(92);
  const auto bits = channel.at<uint32_t>(96);
  const uint64_t raw = bits == 64   ? data.at(position)
                       : bits == 32 ? data.at<uint32_t>(position)
                                    : data.at<uint8_t>(position);
  const auto type = channel.at<uint8_t>(90);
  if (type == 7) return channel.follow(5, "SD").text_at(24 + raw + 4);
  if (type == 4) return std::to_string(data.at<double>(position));
  if (channel.link(4) == 0) return std::to_string(static_cast<int64_t>(raw));
  const Block conversion = channel.follow(4, "CC");
  const uint64_t fields = 24 + 8 * conversion.at(16);
  if (conversion.at<uint8_t>(fields) == 1) {
    CHECK(conversion.at<double>(fields + 32) == 1e-9);
    return std::to_string(raw) + "ns";
  }
  uint64_t index = 0;
  while (index < conversion.at<uint16_t>(fields + 6) &&
         conversion.at<double>(fields + 24 + 8 * index) != static_cast<double>(raw))
    ++index;
  return conversion.text(4 + index);
}

/// For each group's name, its records.
std::map<std::string, std::string> read_mdf(const std::string& file) {
  CHECK(file.starts_with("MDF     4.10    "));
  const Block header(file, 64, "HD");
  CHECK(contains(header.follow(1, "FH").follow(1, "MD").text_at(24), "<tool_id>Kymo</tool_id>"));
  std::map<std::string, std::string> groups;
  for (uint64_t next = header.link(0); next != 0;) {
    const Block outer(file, next, "DG");
    next = outer.link(0);
    const Block group = outer.follow(1, "CG");
    const Block data = outer.follow(2, "DT");
    const auto record_bytes = group.at<uint32_t>(96);
    REQUIRE(data.size() == 24 + group.at(80) * record_bytes);
    CHECK(group.follow(1, "CN").at<uint16_t>(88) == 0x0102);  // the master, which is a time
    std::string& text = groups[group.text(2)];
    for (uint64_t record = 0; record < group.at(80); ++record) {
      for (uint64_t each = group.link(1); each != 0; each = Block(file, each, "CN").link(0))
        text += value_of(Block(file, each, "CN"), data, record * record_bytes) + " ";
      text.back() = ';';
    }
  }
  return groups;
}

}  // namespace

TEST_CASE("the MDF export has a group for each thread and signal") {
  const Folder folder;
  std::map<std::string, std::string> groups = read_mdf(exported(save_every_kind(folder / "whole"), "mf4"));
  CHECK(groups["main"] == "0ns outer 1 begin;100ns inner 2 begin;350ns outer 1 end;900ns (none) 0 end;");
  CHECK(groups["worker"] == "400ns job 1 begin;1000ns (none) 0 unfinished;");
  CHECK(groups["heap"] == "10ns -9007199254740993;");
  CHECK(groups["ratio"] == "20ns 0.100000;");
  CHECK(groups["phase"] == "40ns loading;740ns playing;");
  CHECK(groups["tick"] == "830ns 800ns;");
  CHECK(groups["messages"] == "300ns hello 11;");
  CHECK(groups["bookmarks"] == "500ns here;");
  CHECK(groups["load"] == "50ns load 1 begin;650ns (none) 0 end;");
  CHECK(groups.size() == 9);
  for (const auto& name : kHostileNames) {
    groups = read_mdf(exported(save_every_kind(folder / "whole", name.first), "mf4"));
    CHECK(groups["bookmarks"] == "500ns " + name.second + "here;");
  }
}
