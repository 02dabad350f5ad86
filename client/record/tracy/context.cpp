#include "client/record/tracy/context.hpp"

#include "common/format/signature.hpp"

namespace kymo::record::tracy {

uint32_t Context::site_of_payload(std::string_view& name) {
  Fields in(as_bytes(location_payload));
  SiteRecord site{.color = in.get<uint32_t>() & 0xffffffU};
  site.line = in.get<uint32_t>();
  for (std::string_view* part : {&site.function, &site.file})
    *part = in.get_c_string(std::min(as_text(in.rest()).find('\0'), in.rest().size()) + 1);
  name = as_text(in.rest());
  if (name.empty()) {
    site.name = site.function;
    site.unit = kFunctionUnit;
  }
  return names.site_of(site);
}

}  // namespace kymo::record::tracy
