// Translates what belongs to the whole program: frames and their images, plots, memory pools, sections and parameters.
#pragma once

#include "client/record/tracy/context.hpp"

namespace kymo::record::tracy {

class ProcessItems {
 public:
  explicit ProcessItems(Context& context) : context_(context), frame_times_{context.start} {}

  /// `data` is what follows the item's fields.
  void take(const Layout& layout, Fields in, std::string_view data);
  /// Has the program change a parameter, and records that. An unknown name is ignored.
  void set_parameter(std::string_view name, int64_t value);
  /// Counts the images whose frames never came.
  void finish();

 private:
  struct Image {
    uint64_t frame = 0;  // how many boundaries of the main frames came before it
    std::string text;
  };
  struct Parameter {
    uint64_t name = 0;
    uint32_t index = 0;
    uint8_t kind = 0;  // a KYMO_PARAMETER_ constant
    int32_t first_value = 0;
  };
  /// One half of a section. Either may come first, since they can be on different threads.
  struct SectionEdge {
    Threads::Thread* thread = nullptr;
    Nanos time = 0;
    uint32_t site = 0;  // 0 for the end
  };

  void add(Lane lane, QueuedEvent event, std::string_view text = {}) {
    context_.threads.add(context_.threads.host(), lane, event, text);
  }
  void take_frame(Item item, Fields in);
  void take_image(Fields in);
  void add_images();
  void take_plot(Item item, Fields in);
  void take_plot_config(Fields in);
  void take_memory(const Layout& layout, Fields in);
  void take_section(Item item, Fields in);
  void take_parameter(Fields in);
  void record_parameter(const Parameter& parameter, int64_t value);

  Context& context_;
  std::deque<Nanos> frame_times_;  // the start, and then the main frames' boundaries, without the first few
  uint64_t dropped_frame_times_ = 0;
  std::unordered_map<uint32_t, bool> is_frame_open_;  // by site
  std::string image_payload_;
  std::deque<Image> images_;                           // that have come before their frames' boundaries
  std::unordered_map<uint64_t, uint32_t> plot_sites_;  // of those that have settings
  uint64_t pool_name_ = 0;
  uint32_t default_pool_ = 0;
  std::unordered_map<uint16_t, std::string> section_categories_;
  std::unordered_map<uint32_t, SectionEdge> sections_;
  std::vector<Parameter> parameters_;
};

}  // namespace kymo::record::tracy
