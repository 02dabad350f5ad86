#include "client/analysis/attributes/group_rows.hpp"

#include <cmath>

#include "client/analysis/reports/summary.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::analysis {
namespace {

bool is_of_attribute(const Key& key) {
  return key.kind == Key::Kind::attribute;
}

/// A whole real number is in the group of that integer.
AttributeValue normalized(const AttributeValue& value) {
  const bool is_whole =
      value.type == AttributeType::real && std::abs(value.real()) < 0x1p53 && std::floor(value.real()) == value.real();
  return is_whole ? AttributeValue::of_integer(static_cast<int64_t>(value.real())) : value;
}

}  // namespace

GroupRows::GroupRows(ScanContext& context, const GroupRequest& request)
    : needs_attributes(request.measured || std::ranges::any_of(request.keys, is_of_attribute)),
      context_(context),
      request_(request),
      first_tracks_(context.snapshot),
      values_(request.keys.size()),
      is_settled_(request.keys.size()),
      chosen_(request.keys.size()) {}

void GroupRows::take_attributes(ScannedZone zone) {
  const bool wants_numbers = request_.measured && zone.zones == zone_.zones && zone.at.depth == zone_.at.depth;
  zone.visit_attributes([&](const Attribute& attribute) {
    if (wants_numbers && attribute.key == *request_.measured && attribute.value.type != AttributeType::text &&
        !std::isnan(attribute.value.real()))
      numbers_.push_back(attribute.value.real());
    for (size_t key = 0; key < values_.size(); ++key) {
      if (is_settled_[key] != 0 || attribute.key != request_.keys[key].attribute) continue;
      const AttributeValue value = normalized(attribute.value);
      const auto is_same = [&](const AttributeValue& other) {
        return other.type == value.type && other.number == value.number && other.text == value.text;
      };
      if (std::ranges::none_of(values_[key], is_same)) values_[key].push_back(value);
      has_attribute_ = true;
    }
  });
}

bool GroupRows::lacks_attributes() const {
  return std::ranges::any_of(values_, [](const auto& each) { return each.empty(); });
}

void GroupRows::inherit(ScannedZone zone) {
  for (; zone && lacks_attributes(); zone = zone.parent()) {
    for (size_t key = 0; key < values_.size(); ++key) is_settled_[key] = values_[key].empty() ? 0 : 1;
    take_attributes(zone);
  }
}

bool GroupRows::read(ScannedZone zone, bool inherits) {
  zone_ = zone;
  has_attribute_ = false;
  numbers_.clear();
  for (size_t key = 0; key < values_.size(); ++key) {
    values_[key].clear();
    const Key::Kind kind = request_.keys[key].kind;
    is_settled_[key] = kind != Key::Kind::attribute ? 1 : 0;
    if (kind == Key::Kind::attribute) continue;
    uint32_t number = 0;
    if (kind == Key::Kind::thread) {
      if (std::exchange(track_, zone.zones->track) != zone.zones->track)
        first_track_ = first_tracks_.first_track_of(track_);
      number = first_track_;
    } else if (kind == Key::Kind::process) {
      number = context_.track(zone.zones->track).process;
    } else if (kind == Key::Kind::machine) {
      number = machine_of(context_.snapshot, context_.track(zone.zones->track));
    } else if (kind == Key::Kind::site) {
      const SiteId id = context_.dictionary().label(zone.part().label).site;
      const Site& site = context_.dictionary().site(id);
      number = first_sites_.try_emplace({site.file != 0 ? site.file : site.name, site.line}, id).first->second;
    } else {
      number = context_.dictionary().label(zone.part().label).name;
    }
    values_[key].push_back(AttributeValue::of_integer(number));
  }
  if (!needs_attributes) return true;
  take_attributes(zone);
  if (inherits) inherit(zone.parent());
  return request_.measured ? !numbers_.empty() : has_attribute_;
}

Value GroupRows::value_of_built_in(Key::Kind kind) const {
  const Track& track = context_.track(zone_.zones->track);
  const Label label = context_.dictionary().label(zone_.part().label);
  if (kind == Key::Kind::thread) return thread_title(context_.snapshot, track);
  if (kind == Key::Kind::site) return title_of_site(context_.dictionary(), context_.dictionary().site(label.site));
  if (kind == Key::Kind::machine) return machine_name(context_.snapshot, machine_of(context_.snapshot, track));
  if (kind != Key::Kind::process) return context_.dictionary().text(label.name);
  return track.process != kNoProcess ? Value(title_of(context_.snapshot, track.process)) : Value();
}

uint32_t GroupRows::row_for(NameId name) {
  if (!chosen_.empty()) {
    encoded_.assign(as_text(bytes_of(name)));
    for (const AttributeValue* value : chosen_) {
      encoded_ += value != nullptr ? static_cast<char>(value->type) : '-';
      if (value == nullptr) continue;
      const int64_t number = value->type == AttributeType::text ? std::ssize(value->text) : value->number;
      encoded_.append(as_text(bytes_of(number))).append(value->text);
    }
    if (const auto known = indices_.find(encoded_); known != indices_.end()) return known->second;
    if (!needs_attributes || indices_.size() < GroupTable::kMostRows) {
      GroupRow& row = rows.emplace_back(GroupRow{{name}});
      for (size_t key = 0; key < chosen_.size(); ++key) {
        const Key::Kind kind = request_.keys[key].kind;
        row.values.push_back(kind != Key::Kind::attribute ? value_of_built_in(kind)
                             : chosen_[key] != nullptr    ? owned(*chosen_[key])
                                                          : Value());
        if (kind == Key::Kind::thread) row.track = first_track_;
      }
      return indices_[encoded_] = static_cast<uint32_t>(rows.size() - 1);
    }
    has_rest = true;
  }
  if (name >= rows_by_name_.size()) rows_by_name_.resize(name + 1);
  if (rows_by_name_[name] == 0) {
    rows.push_back({{name}, {}, !chosen_.empty()});
    rows_by_name_[name] = static_cast<uint32_t>(rows.size());
  }
  return rows_by_name_[name] - 1;
}

void GroupRows::find_from(size_t key, NameId name, std::vector<uint32_t>& found) {
  if (key == values_.size()) return found.push_back(row_for(name));
  chosen_[key] = nullptr;
  if (values_[key].empty()) find_from(key + 1, name, found);
  for (const AttributeValue& value : values_[key]) {
    chosen_[key] = &value;
    find_from(key + 1, name, found);
  }
}

void GroupRows::find(NameId name, std::vector<uint32_t>& found) {
  const auto size = std::ssize(found);
  find_from(0, name, found);
  if (std::ssize(found) == size + 1) return;
  // Several values may share the row of the rest.
  std::sort(found.begin() + size, found.end());
  found.erase(std::unique(found.begin() + size, found.end()), found.end());
}

void GroupRows::clear() {
  rows.clear();
  indices_.clear();
  rows_by_name_.clear();
  has_rest = false;
}

}  // namespace kymo::analysis
