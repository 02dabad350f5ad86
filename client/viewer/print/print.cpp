#include "client/viewer/print/print.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>

#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/paint/timeline_painter.hpp"
#include "client/viewer/print/page.hpp"
#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

/// Gives a picture the usual permissions, since unlike a capture it is made to be shared. The umask is read from /proc,
/// because calling umask() to learn it would disturb other threads.
void share(const std::string& path) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (mode_t mask = 0; word == "Umask:" && status >> std::oct >> mask) chmod(path.c_str(), 0666 & ~mask);
  }
}

/// The scroll position of the next page, or none after the last. That page starts with the track that this page cuts
/// off, or with the cut row of a very tall track.
std::optional<int> next_scroll(const Scene& scene) {
  const DisplayList& list = scene.list;
  if (scene.scroll + list.bottom >= scene.content_height || list.headers.empty()) return std::nullopt;
  const TrackHeader& last = list.headers.back();
  int top = last.top + last.height <= list.bottom ? list.bottom : last.top;
  if (top <= list.top) top = list.bottom - (list.bottom - last.top - last.padding) % scene.metrics.row;
  return scene.scroll + (top > list.top ? top : list.bottom) - list.top;
}

class Printer {
 public:
  Printer(Capture& capture, const PrintContent& subject, const PrintOptions& print_options)
      : print_options_(print_options),
        style_{print_options.is_light ? kLightTheme : kDarkTheme, print_options.scale},
        areas_(style_, {0, 0, static_cast<float>(print_options.width), static_cast<float>(print_options.height)}, {},
               true),
        timeline_(capture, nullptr, false, std::make_shared<Marks>(subject.marks)) {
    ViewState view = subject.view;
    if (print_options.has_all_tracks) view.scroll = 0;
    if (print_options.has_all_tracks) timeline_.track_area().allow_blank_end();
    if (print_options.has_all_tracks) timeline_.track_area().fit_all_tracks();
    timeline_.restore(view);
    timeline_.set_budget(subject.budget);
    fit(timeline_, areas_, style_);
    timeline_.update();
    timeline_.set_paused(true);
    if (!subject.has_command_lines) timeline_.hide_command_lines();
    timeline_.set_caret(subject.caret);
    timeline_.selector().highlight(subject.highlight);
    timeline_.set_search(subject.search, false);
    const Snapshot& snapshot = *timeline_.scene().snapshot;
    range_ = print_options.pages == 1 ? std::nullopt
                                      : std::optional(view.range.value_or(Range{snapshot.begin, snapshot.end}));
  }

  /// For each page, the index of its time slice and its scroll position. It stops once there are too many pages.
  std::vector<std::pair<int, int>> plan() {
    std::vector<std::pair<int, int>> pages;
    const int first_scroll = timeline_.scene().scroll;
    for (int stretch = 0; stretch < print_options_.pages; ++stretch) {
      for (std::optional<int> scroll = first_scroll; scroll && pages.size() <= PrintOptions::kMostPages;) {
        pages.emplace_back(stretch, *scroll);
        if (!print_options_.has_all_tracks) break;
        scroll = next_scroll(turn_to(pages.back()));
      }
    }
    return pages;
  }

  const Scene& turn_to(std::pair<int, int> page) {
    if (range_) {
      const auto edge = [&](int stretch) {
        return range_->from +
               static_cast<Nanos>(static_cast<__int128_t>(range_->to - range_->from) * stretch / print_options_.pages);
      };
      timeline_.show({edge(page.first), edge(page.first + 1)}, 0);
    }
    timeline_.track_area().scroll_to(page.second);
    timeline_.update();
    return timeline_.scene();
  }

  void paint(Page& page, const std::string& caption) const {
    paint_timeline(page, timeline_.scene(), areas_);
    const Area& field = areas_.scale_field;
    page.text({field.left, field.bottom - style_(6), areas_.plot.left - style_(4), areas_.plot.top}, caption,
              style_.theme.muted, Font::small);
  }

  [[nodiscard]] std::unique_ptr<Page> make_page(PrintOptions::Format format) const {
    const auto make = format == PrintOptions::Format::png   ? make_png_page
                      : format == PrintOptions::Format::svg ? make_svg_page
                                                            : make_pdf_page;
    return make(style_, print_options_.width, print_options_.height);
  }

  [[nodiscard]] int whole_height() const {
    const int missing = timeline_.scene().content_height - static_cast<int>(areas_.plot.height());
    return missing > 0 && !print_options_.has_all_tracks ? print_options_.height + missing : 0;
  }

 private:
  const PrintOptions& print_options_;
  Style style_;
  TimelineAreas areas_;
  Timeline timeline_;
  std::optional<Range> range_;  // only if the time is divided among pages
};

ViewState view_of(const ExportJob& job) {
  const Snapshot& snapshot = *job.run.snapshot;
  const Scope& scope = job.run.scope;
  const Range range = scope.extent();
  ViewState view;
  if (range.overlap(snapshot.begin, snapshot.end) > 0 && range != Range{})
    view.range = {std::max(range.from, snapshot.begin), std::min(range.to, snapshot.end)};
  if (job.has_all_threads && !scope.processes) return view;
  std::string names;
  if (job.has_all_threads) {
    for (const ProcessIndex process_index : *scope.processes)
      names += fmt::format(
          R"({}\(pid {}{}\)$)", names.empty() ? "" : "|", snapshot.processes[process_index].pid,
          quoted_for_expression(printable(on_machine(snapshot, snapshot.processes[process_index].machine))));
    if (scope.machines && has_whole_machines(snapshot, scope)) {
      if (!has_several_machines(snapshot) && scope.processes->size() == snapshot.processes.size()) return view;
      for (const MachineIndex machine : *scope.machines)
        names.append(names.empty() ? "" : "|")
            .append(expression_for({DisplayKind::machine, printable(machine_name(snapshot, machine))}));
    }
  } else {
    for (const TrackIndex track_index : scope.tracks)
      names += (names.empty() ? "" : "|") +
               expression_for({DisplayKind::zones,
                               track_title(snapshot, job.run.capture->dictionary, {DisplayKind::zones, track_index})});
  }
  if (Result<Pattern> filter = Pattern::expression(names); filter.ok()) view.tracks.filter = *filter;
  return view;
}

std::string numbered(const std::string& path, size_t page, size_t pages) {
  if (pages == 1) return path;
  const size_t dot = path.rfind('.');
  return fmt::format("{}-{:0{}}{}", path.substr(0, dot), page + 1, std::to_string(pages).size(), path.substr(dot));
}

}  // namespace

Result<Printed> print(Capture& capture, const PrintContent& subject, const PrintOptions& print_options,
                      const std::string& path, const OnProgress& on_progress) {
  const std::optional<PrintOptions::Format> format = PrintOptions::format_of(path);
  if (!format) return Error{"the picture's name must end in .png, .svg or .pdf"};
  if (const Status status = print_options.check(); !status.ok()) return status.error();

  Printer printer(capture, subject, print_options);
  const std::vector<std::pair<int, int>> pages = printer.plan();
  if (pages.size() > PrintOptions::kMostPages)
    return Error{"that would be over 1,000 pages; make them taller, or filter the tracks"};
  const std::unique_ptr<Page> page = printer.make_page(*format);
  Printed printed{{}, pages.size(), 0};
  for (size_t index = 0; index < pages.size(); ++index) {
    if (on_progress && !on_progress(static_cast<double>(index) / static_cast<double>(pages.size())))
      return Error{"printing was cancelled"};
    const Scene& scene = printer.turn_to(pages[index]);
    printed.is_all_left_out = scene.content_height == 0 && scene.left_out != 0;
    printed.whole_height = std::max(printed.whole_height, printer.whole_height());
    page->add(
        [&] { printer.paint(*page, pages.size() > 1 ? fmt::format("page {} of {}", index + 1, pages.size()) : ""); });
    if (*format == PrintOptions::Format::pdf && index + 1 != pages.size()) continue;

    const std::string& file =
        printed.files.emplace_back(*format == PrintOptions::Format::pdf ? path : numbered(path, index, pages.size()));
    Result<std::string> bytes = page->finish();
    if (!bytes.ok()) return Error{"cannot draw " + file + ": " + bytes.error().message};
    if (const Status status = write_whole_file(file, as_bytes(*bytes)); !status.ok()) return status.error();
    share(file);
  }
  return printed;
}

Result<TimelinePicture> draw_for_report(const ExportJob& job) {
  constexpr int kWidth = 1400;
  constexpr int kLeastHeight = 160;
  const int greatest_height = job.is_close_up ? 520 : 1400;
  Capture& capture = *job.run.capture;
  const PrintContent subject{
      .view = view_of(job), .marks = job.annotations, .has_command_lines = job.has_command_lines};
  PrintOptions print_options{kWidth, kLeastHeight};
  const int whole_height = Printer(capture, subject, print_options).whole_height();
  print_options.height = std::clamp(whole_height, kLeastHeight, greatest_height);

  TimelinePicture picture{.is_cut = whole_height > greatest_height,
                          .color_of = [&capture](NameId name) { return color_of_name(capture.dictionary, name); }};
  for (std::string* svg : {&picture.light, &picture.dark}) {
    print_options.is_light = svg == &picture.light;
    Printer printer(capture, subject, print_options);
    printer.turn_to({0, 0});
    const std::unique_ptr<Page> page = printer.make_page(PrintOptions::Format::svg);
    page->add([&] { printer.paint(*page, ""); });
    Result<std::string> text = page->finish();
    if (!text.ok()) return text.error();
    *svg = std::move(*text);
  }
  return picture;
}

}  // namespace kymo::viewer
