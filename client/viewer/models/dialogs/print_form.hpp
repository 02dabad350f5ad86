// The print dialog's fields.
#pragma once

#include <charconv>

#include "client/analysis/reports/print_options.hpp"
#include "client/viewer/models/desktop/desktop_dialog.hpp"

namespace kymo::viewer {

/// The print dialog's fields, as last typed. Each `read_` function parses one field into `print_options`, which an
/// invalid field leaves unchanged.
struct PrintForm {
  std::string ending = ".png";
  std::string size = "1920x1080";
  std::string scale = "1";
  std::string pages = "1";
  PrintOptions print_options{.is_light = true};
  DesktopPrinter printer;

  Status read_size() { return print_options.read_size(size); }
  Status read_scale() {
    return read_number(scale, PrintOptions::kLeastScale, PrintOptions::kGreatestScale, print_options.scale)
               ? Status()
               : Error{"the scale must be from 0.5 to 8"};
  }
  Status read_pages() {
    return read_number(pages, 1, static_cast<int>(PrintOptions::kMostPages), print_options.pages)
               ? Status()
               : Error{"the number of pages must be from 1 to 1,000"};
  }

  Status read() {
    for (const Status& status : {read_size(), read_scale(), read_pages()}) {
      if (!status.ok()) return status;
    }
    return print_options.check();
  }

 private:
  template <typename T>
  static bool read_number(std::string text, T least, T most, T& number) {
    std::erase(text, ' ');
    T read = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), read);
    const bool is_right = error == std::errc() && *stop == '\0' && read >= least && read <= most;
    if (is_right) number = read;
    return is_right;
  }
};

}  // namespace kymo::viewer
