#include "server/api/attributes.hpp"

#include "server/record/writer.hpp"

namespace kymo::server {

void record_attribute(kymo_site* site, uint32_t owner, uint64_t id, const AttributeValue& value) {
  static_assert(KYMO_INTEGER_KIND_ == make_symbol(EventKind::attribute_integer));
  Writer writer;
  if (!writer || owner > KYMO_OF_MESSAGE) return;
  if (owner == KYMO_OF_ZONE) {
    writer.put(writer.id_of(site) | make_symbol(value.event_kind()), value.number, value.event_text());
    return;
  }
  const Extension extension = owner == KYMO_OF_SPAN   ? Extension::span_attribute
                              : owner == KYMO_OF_TASK ? Extension::task_attribute
                                                      : Extension::message_attribute;
  std::array<uint8_t, AttributeRecord::kMaxHeadBytes> head;
  ByteWriter out(head);
  AttributeRecord{id, value}.write_head(out);
  writer.put(writer.id_of(site) | make_symbol(EventKind::extension), static_cast<int64_t>(extension), value.text,
             out.written());
}

}  // namespace kymo::server
