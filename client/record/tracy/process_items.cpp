#include "client/record/tracy/process_items.hpp"

#include "common/format/attribute.hpp"
#include "common/format/chart_style.hpp"
#include "common/format/image.hpp"

namespace kymo::record::tracy {

void ProcessItems::take_frame(Item item, Fields in) {
  constexpr size_t kMostFrameTimes = size_t{1} << 20U;
  const Nanos time = context_.clock.time_of(in.get<int64_t>());
  context_.completeness.note_event(time);
  const auto name = in.get<uint64_t>();
  const uint32_t site = name != 0 ? context_.names.site_of_string(name) : context_.names.site_of({.name = "frame"});
  if (item != Item::frame) {
    const bool begins = item == Item::frame_start;
    if (!std::exchange(is_frame_open_[site], begins) && !begins && context_.welcome.is_on_demand) return;
    return add(Lane::process, {time, 0, make_symbol(EventKind::span, site)},
               context_.fields({static_cast<uint8_t>(begins ? Phase::begin : Phase::end)}));
  }
  add(Lane::process, {time, 0, make_symbol(EventKind::frame, site)});
  if (name != 0) return;
  frame_times_.push_back(time);
  if (frame_times_.size() > kMostFrameTimes) {
    frame_times_.pop_front();
    ++dropped_frame_times_;
  }
  add_images();
}

void ProcessItems::take_image(Fields in) {
  constexpr size_t kMostWaiting = 256;
  const uint64_t frame = static_cast<uint32_t>(in.get<uint32_t>() - context_.welcome.frames);
  const auto width = in.get<uint16_t>();
  const auto height = in.get<uint16_t>();
  const bool is_bottom_up = in.get<uint8_t>() != 0;
  std::string blocks = std::exchange(image_payload_, {});
  const std::optional<CompressedImage> image = CompressedImage::of(width, height, as_bytes(blocks));
  if (!image) return context_.omissions.warn("a frame image whose size does not fit its data was left out");
  // Tracy numbers a block's four colours from the second end to the first, and BC1 puts the two ends first.
  constexpr unsigned kIndices[] = {1, 3, 2, 0};
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (index % kImageBlockBytes < sizeof(uint32_t)) continue;
    unsigned four = 0;
    for (const unsigned shift : {0U, 2U, 4U, 6U})
      four |= kIndices[static_cast<uint8_t>(blocks[index]) >> shift & 3U] << shift;
    blocks[index] = static_cast<char>(four);
  }
  std::vector<uint8_t> rgba(image->decoded_size());
  image->decode(rgba);
  const ptrdiff_t row = ptrdiff_t{4} * width;
  ByteWriter out(context_.field_bytes);
  put_image({rgba.data() + (is_bottom_up ? row * (height - 1) : 0), width, height, is_bottom_up ? -row : row}, out);
  // An image of a frame from before the connection has a number that has wrapped around.
  if (frame > INT32_MAX || images_.size() == kMostWaiting)
    return context_.omissions.leave_out("images of unknown frames");
  images_.push_back({frame, std::string(as_text(out.written()))});
  add_images();
}

void ProcessItems::add_images() {
  for (; !images_.empty() && images_.front().frame < dropped_frame_times_ + frame_times_.size(); images_.pop_front()) {
    const Image& image = images_.front();
    if (image.frame < dropped_frame_times_) {
      context_.omissions.leave_out("images of unknown frames");
      continue;
    }
    const Nanos time = frame_times_[image.frame - dropped_frame_times_];
    add(Lane::late,
        {time, time, make_symbol(EventKind::packet, context_.names.site_of({.name = kImageName, .unit = kImageUnit}))},
        image.text);
  }
}

void ProcessItems::finish() {
  for (; !images_.empty(); images_.pop_front()) context_.omissions.leave_out("images of unknown frames");
}

void ProcessItems::take_plot(Item item, Fields in) {
  const auto name = in.get<uint64_t>();
  const Nanos time = context_.thread_time(in);
  Threads::Thread* thread = context_.current_thread();
  if (thread == nullptr) return;
  const auto configured = plot_sites_.find(name);
  const uint32_t site = configured != plot_sites_.end() ? configured->second : context_.names.site_of_string(name);
  const bool is_integer = item == Item::plot_integer;
  const int64_t number =
      is_integer ? in.get<int64_t>()
                 : pack_real(item == Item::plot_float ? static_cast<double>(in.get<float>()) : in.get<double>());
  context_.threads.add(
      context_.threads.for_point(*thread, time), Lane::direct,
      {time, number, make_symbol(is_integer ? EventKind::counter_integer : EventKind::counter_real, site)});
}

void ProcessItems::take_plot_config(Fields in) {
  constexpr std::string_view kUnits[] = {"", "bytes", "%", "W"};
  const auto name = in.get<uint64_t>();
  const auto format = in.get<uint8_t>();
  const ChartStyle style{.has_steps = in.get<uint8_t>() != 0, .is_filled = in.get<uint8_t>() != 0};
  const uint32_t site = context_.names.site_of_string(name, kUnits[format < std::size(kUnits) ? format : 0],
                                                      in.get<uint32_t>() & 0xffffffU, chart_style_text(style));
  if (plot_sites_.size() < kMaxSites) plot_sites_[name] = site;
}

void ProcessItems::take_memory(const Layout& layout, Fields in) {
  const Nanos time = context_.serial_time(in);
  Threads::Thread* thread = context_.threads.find(in.get<uint32_t>());
  const auto address = in.get<uint64_t>();
  if (layout.has(Layout::kStack) && layout.item != Item::allocate) context_.omissions.leave_out("call stacks of frees");
  if (thread == nullptr || address == 0) return;
  if (layout.item == Item::discard)
    return context_.threads.add(*thread, Lane::serial,
                                Context::extension(Extension::discard, context_.names.site_of_string(address), time));
  if (default_pool_ == 0) default_pool_ = context_.names.site_of({.name = "memory"});
  const uint32_t pool = layout.has(Layout::kNamed) ? context_.names.site_of_string(pool_name_) : default_pool_;
  const bool allocates = layout.item == Item::allocate;
  const std::string_view stack = allocates && layout.has(Layout::kStack) ? context_.named(context_.serial_stack) : "";
  context_.threads.add(
      *thread, Lane::serial,
      {time, static_cast<int64_t>(address), make_symbol(allocates ? EventKind::allocate : EventKind::free, pool)},
      allocates ? context_.fields({in.get_uint(6), 1}, stack) : "");
}

/// A section becomes a span that is named after its text, with its category as an attribute.
void ProcessItems::take_section(Item item, Fields in) {
  constexpr size_t kMostOpen = size_t{1} << 20U;
  SectionEdge edge{context_.current_thread(), context_.thread_time(in)};
  const auto id = in.get<uint32_t>();
  if (edge.thread == nullptr) return;
  const auto add_phase = [&](Threads::Thread& thread, Lane lane, uint32_t site, Phase phase, Nanos time) {
    context_.threads.add(thread, lane, {time, id, make_symbol(EventKind::span, site)},
                         context_.fields({static_cast<uint8_t>(phase)}));
  };
  if (item == Item::section_enter) {
    edge.site = context_.names.site_of({.name = context_.text});
    add_phase(*edge.thread, Lane::direct, edge.site, Phase::begin, edge.time);
    if (const auto category = section_categories_.find(in.get<uint16_t>()); category != section_categories_.end()) {
      const uint32_t key = context_.names.site_of(
          {.name = "category", .unit = std::string_view(context_.text).substr(0, kMaxTextBytes)});
      context_.threads.add(*edge.thread, Lane::direct, Context::extension(Extension::span_attribute, key, edge.time),
                           context_.fields({id, static_cast<uint8_t>(AttributeType::text), 0}, category->second));
    }
  }
  const auto other = sections_.extract(id);
  if (other.empty() || (other.mapped().site == 0) == (edge.site == 0)) {
    if (sections_.size() < kMostOpen) sections_[id] = edge;
  } else if (edge.site == 0) {
    add_phase(*edge.thread, Lane::direct, other.mapped().site, Phase::end, edge.time);
  } else {
    add_phase(*other.mapped().thread, Lane::process, edge.site, Phase::end, other.mapped().time);
  }
}

void ProcessItems::record_parameter(const Parameter& parameter, int64_t value) {
  const uint32_t site = context_.names.site_of_string(parameter.name, kParameterUnits[parameter.kind]);
  add(Lane::late, {context_.completeness.latest(), value, make_symbol(EventKind::counter_integer, site)});
}

void ProcessItems::take_parameter(Fields in) {
  constexpr size_t kMostParameters = 4096;
  constexpr uint8_t kTrigger = 2;
  const auto index = in.get<uint32_t>();
  const Parameter parameter{in.get<uint64_t>(), index, std::min(in.get<uint8_t>(), kTrigger), in.get<int32_t>()};
  std::erase_if(parameters_, [&](const Parameter& each) { return each.index == index; });
  if (parameters_.size() == kMostParameters) return context_.omissions.leave_out("parameters past the first 4,096");
  parameters_.push_back(parameter);
  record_parameter(parameter, parameter.kind != kTrigger ? parameter.first_value : 0);
}

void ProcessItems::set_parameter(std::string_view name, int64_t value) {
  for (const Parameter& parameter : parameters_) {
    if (context_.names.string_at(parameter.name) != name) continue;
    value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
    const bool is_trigger = parameter.kind == kParameterUnits.size() - 1;
    context_.names.ask(Query::parameter, uint64_t{parameter.index} << 32U |
                                             static_cast<uint32_t>(is_trigger ? parameter.first_value : value));
    return record_parameter(parameter, value);
  }
}

void ProcessItems::take(const Layout& layout, Fields in, std::string_view data) {
  constexpr size_t kLongestCategory = 200;
  switch (layout.item) {
    case Item::frame:
    case Item::frame_start:
    case Item::frame_end: return take_frame(layout.item, in);
    case Item::image_payload: image_payload_ = data; return;
    case Item::frame_image: return take_image(in);
    case Item::plot_config: return take_plot_config(in);
    case Item::pool_name: pool_name_ = in.get<uint64_t>(); return;
    case Item::allocate:
    case Item::free:
    case Item::discard: return take_memory(layout, in);
    case Item::section_setup:
      section_categories_[in.get<uint16_t>()] = context_.text.substr(0, kLongestCategory);
      return;
    case Item::section_enter:
    case Item::section_leave: return take_section(layout.item, in);
    case Item::parameter: return take_parameter(in);
    case Item::app_info:
      return add(
          Lane::late,
          {std::max(context_.clock.time_of(in.get<int64_t>()), context_.start), 0, make_symbol(EventKind::message)},
          context_.text);
    default: return take_plot(layout.item, in);
  }
}

}  // namespace kymo::record::tracy
