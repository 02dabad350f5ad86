#include "client/formats/perf_data/code.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "client/formats/builder/address_names.hpp"
#include "client/symbols/native/regular_file.hpp"
#include "server/observe/sources/jit_map.hpp"
#include "server/observe/sources/module.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::formats {
namespace {

constexpr std::string_view kKernelMapping = "[kernel.kallsyms]";

utsname this_machine() {
  utsname machine{};
  uname(&machine);
  return machine;
}

bool is_running_kernel(std::string_view build_id, std::string_view release) {
  if (build_id.empty()) return release == this_machine().release;
  std::ostringstream notes;
  notes << std::ifstream("/sys/kernel/notes", std::ios::binary).rdbuf();
  return hexadecimal(notes.str()).find(build_id) != std::string::npos;
}

/// A new file often gets the inode of the one that it replaces, but then with another generation. Overlay file systems
/// give a mapping another device than the file.
bool is_other_file(const std::string& path, const PerfCode::Inode& inode) {
  const File file(open(RegularFile(path).safe_path().c_str(), O_RDONLY | O_CLOEXEC), path);
  struct stat status {};
  if (inode.number == 0 || fstat(file.descriptor(), &status) != 0) return false;
  if (status.st_ino != inode.number) return status.st_dev == inode.device;
  uint64_t generation = 0;
  return inode.generation != 0 && ioctl(file.descriptor(), FS_IOC_GETVERSION, &generation) == 0 &&
         static_cast<uint32_t>(generation) != inode.generation;
}

}  // namespace

void PerfCode::observe(const Observation& observation) {
  spaces_.take(observation);
  builder_.observe(observation);
}

/// perf lists the build ids of only some files. Another is taken to be unchanged unless its inode says otherwise.
const std::pair<std::string, std::string>& PerfCode::module_for(std::string_view path, std::string build_id,
                                                                const Inode& inode) {
  constexpr size_t kMostModules = 65536;
  static const std::pair<std::string, std::string> past_limit{"? [other modules]", ""};
  if (const auto listed = file_.build_ids.find(path); build_id.empty() && listed != file_.build_ids.end())
    build_id = listed->second;
  const std::string key = fmt::format("{} {} {} {}", build_id, inode.number, inode.generation, path);
  if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  if (modules_.size() == kMostModules) return past_limit;
  const std::string name(path);
  const bool is_replaced = build_id.empty() && is_other_file(name, inode);
  if (build_id.empty()) build_id = is_replaced ? "?" : id_of_file(name);
  const std::string text = fmt::format("{} {}", build_id, path);
  const Module& module = unwinder_.modules().find(text);
  if (module.binary() != nullptr) return modules_[key] = {text, module.binary()->path()};
  if (is_replaced)
    builder_.report(
        "a module's file has changed since the recording, which lacks its build id, so its functions have no names; "
        "`perf record --buildid-mmap` records the ids");
  if (!module.mismatched_file().empty())
    builder_.report(
        "a module's file has changed since the recording, so its functions have no names; --symbols can name the "
        "folder of the old one");
  // Without the file, an offset in it cannot be turned into an address, so no later search may name its functions.
  return modules_[key] = {"? " + name, ""};
}

void PerfCode::read_jit_map(uint32_t pid, Nanos time) {
  if (jit_pids_.size() == Builder::kMostThreads || !jit_pids_.insert(pid).second) return;
  const RegularFile map(fmt::format("/tmp/perf-{}.map", pid));
  struct stat status {};
  if (!map.is_fit() || stat(map.safe_path().c_str(), &status) != 0 || (status.st_uid != getuid() && status.st_uid != 0))
    return;
  sources::visit_lines(map.safe_path().c_str(), [&](std::string_view line) {
    sources::observe_jit_line(line, pid, time, [&](const Observation& each) { observe(each); });
  });
}

void PerfCode::take_mapping(const PerfRecord& record) {
  constexpr uint16_t kHasBuildId = 1U << 14U;
  constexpr size_t kIdentityBytes = 24;
  PerfFields in(record.body);
  const auto pid = static_cast<uint32_t>(in.get());
  const uint64_t start = in.get();
  const uint64_t end = start + in.get();
  const uint64_t offset = in.get();
  std::string build_id;
  Inode inode;
  if (record.header.type == PERF_RECORD_MMAP2) {
    PerfFields identity(in.bytes(kIdentityBytes));
    const auto first = identity.get<uint32_t>();
    if ((record.header.misc & kHasBuildId) != 0) {
      build_id = hexadecimal(identity.bytes(first & 0xffU));
    } else {
      const auto minor_number = identity.get<uint32_t>();
      inode = {makedev(first, minor_number), identity.get(), identity.get<uint32_t>()};
    }
    in.get();  // protection and flags
  }
  std::string_view path = in.text();
  if (!in.ok()) return builder_.report("a damaged record of a mapping was skipped");
  if (path.starts_with(kKernelMapping)) return load_kernel(path.substr(kKernelMapping.size()), offset, build_id);
  const uint16_t mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (mode == PERF_RECORD_MISC_KERNEL || (record.header.misc & PERF_RECORD_MISC_MMAP_DATA) != 0) return;
  if (path != sources::kVdsoName && (!path.starts_with('/') || path.starts_with("//")))
    return read_jit_map(pid, record.time);
  if (constexpr std::string_view kDeleted = " (deleted)"; path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
  const auto& [text, file] = module_for(path, build_id, inode);
  const uint64_t addresses[] = {start, end, sources::Image(file.c_str()).bias_for(start, offset)};
  observe({Observed::mapping, record.time, pid, 0, kNoCore, 0, 0, text, addresses});
}

/// The kernel moves at each boot, so the recording tells where one of its symbols was.
void PerfCode::load_kernel(std::string_view symbol, uint64_t address, std::string_view build_id) {
  if (std::exchange(has_looked_for_kernel_, true) || address == 0) return;
  if (const auto listed = file_.build_ids.find(kKernelMapping); build_id.empty() && listed != file_.build_ids.end())
    build_id = listed->second;
  const RegularFile copy(fmt::format("{}/{}/{}/kallsyms", folder_of_perf(), kKernelMapping, build_id));
  for (const std::string& path :
       {is_running_kernel(build_id, file_.release) ? "/proc/kallsyms" : std::string(), copy.safe_path()}) {
    sources::visit_lines(path.c_str(), [&](std::string_view line) {
      const uint64_t place = sources::take_number(line, 16);
      sources::take_word(line);
      const std::string_view name = sources::take_word(line);
      if (name == symbol) kernel_start_ = place;
      if (name == "_etext") kernel_end_ = place;
    });
    if (kernel_start_ == 0) continue;
    kernel_.load(path.c_str());
    kernel_shift_ = kernel_start_ - address;
    has_kernel_ = true;
    return;
  }
}

void PerfCode::add_kernel_frames(std::span<const uint64_t> addresses) {
  if (addresses.empty()) return;
  if (!has_kernel_) {
    builder_.remark(
        "a sample's kernel frames have no names, since the list of that kernel's symbols cannot be read here");
    return addresses_.push_back(kKernelFrames);
  }
  std::vector<uint64_t> chain{PERF_CONTEXT_KERNEL};
  chain.reserve(addresses.size() + 1);
  // After another boot, only the kernel proper has moved as a whole, and its modules have not.
  for (const uint64_t each : addresses) {
    const uint64_t moved = each + kernel_shift_;
    chain.push_back(kernel_shift_ == 0 || (moved >= kernel_start_ && moved < kernel_end_) ? moved : 1);
  }
  addresses_.resize(addresses.size());
  addresses_.resize(kernel_.put_frames(chain, addresses_, [&](Observation name) {
    name.time = kStartOfTime;
    builder_.observe(name);
  }));
}

std::optional<Registers> PerfCode::registers_of(const perf_event_attr& event, const PerfSample& sample) const {
  static const std::string architecture = this_machine().machine;
  if (sample.registers.empty() || (!file_.architecture.empty() && file_.architecture != architecture))
    return std::nullopt;
#if defined(__aarch64__)
  constexpr uint64_t kWanted = 0x1'ffff'ffff;
#else
  constexpr uint64_t kWanted = 0xff01ff;  // all but the flags and the segments
#endif
  std::array<uint64_t, 64> words{};
  size_t count = 0;
  PerfFields in(sample.registers);
  for (uint64_t bit = 1; bit != 0; bit <<= 1U) {
    const uint64_t value = (event.sample_regs_user & bit) != 0 ? in.get() : 0;
    if ((kWanted & bit) != 0) words[count++] = value;
  }
  return registers_of_sample(std::span(words).first(count));
}

std::span<const uint64_t> PerfCode::stack_of(const PerfRecord& record, const PerfSample& sample) {
  constexpr uint64_t kLowestCode = 4096;
  const uint16_t mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  chain_.clear();
  for (PerfFields in(sample.chain); !in.rest().empty();) chain_.push_back(in.get());
  std::span<const uint64_t> in_kernel = sources::kernel_part_of(chain_);
  std::span<const uint64_t> in_user = sources::user_part_of(chain_);
  if (in_kernel.empty() && mode == PERF_RECORD_MISC_KERNEL) in_kernel = {&sample.address, 1};
  if (in_user.empty() && mode == PERF_RECORD_MISC_USER) in_user = {&sample.address, 1};
  addresses_.clear();
  add_kernel_frames(in_kernel);

  const std::optional<Registers> registers = registers_of(file_.events[record.event].attr, sample);
  if (registers && !sample.stack.empty()) {
    const std::span<const uint64_t> unwound =
        unwinder_.unwind(spaces_.of(sample.origin.pid), *registers, as_bytes(sample.stack));
    addresses_.insert(addresses_.end(), unwound.begin(), unwound.end());
  } else {
    if (!sample.stack.empty()) builder_.report("a stack of another kind of processor could not be unwound");
    // Past a function without a frame pointer, the chain goes on into garbage. A return address is after its call.
    for (size_t index = 0; index < in_user.size() && in_user[index] >= kLowestCode && in_user[index] <= INT64_MAX;
         ++index)
      addresses_.push_back(in_user[index] - (index != 0 ? 1 : 0));
  }
  if (addresses_.size() > kMaxSampleDepth) {
    addresses_.resize(kMaxSampleDepth);
    addresses_.back() = 0;
  }
  return addresses_;
}

}  // namespace kymo::formats
