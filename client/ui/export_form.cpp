#include "client/ui/export_form.hpp"

#include "client/analysis/units.hpp"
#include "client/print/print.hpp"

namespace kymo {

void ExportForm::open(const Document& document) {
  const Inquiry& inquiry = document.inquiry;
  const Scope& scope = inquiry.scope().scope;
  is_open = true;
  is_of_scope = has_scope =
      inquiry.choice.kind != ScopeChoice::Kind::whole || inquiry.choice.threads || scope.has_gates();
  scope_title = inquiry.scope().title;
  if (inquiry.choice.threads) scope_title += ", " + count_of(scope.threads.size(), "thread");
  if (scope.state) scope_title += ", " + one_line(document.capture->dictionary.text(*scope.state));
  if (scope.area) scope_title += ", " + title_of(*scope.area, document.capture->dictionary);
}

std::string ExportForm::obstacle(const Document& document) const {
  return is_of_scope ? document.inquiry.scope().obstacle : "";
}

ExportRequest ExportForm::request(const Document& document) const {
  const std::shared_ptr<const Snapshot> snapshot = document.timeline().scene().snapshot;
  const Scope& scope = document.inquiry.scope().scope;
  const Scope whole = Scope::everything(*snapshot, scope.event);
  const std::string path = document.suggested_path();
  return {{.run = {document.capture, snapshot, is_of_scope ? scope : whole},
           .has_all_threads = !is_of_scope || scope.threads == whole.threads,
           .annotations = document.views.annotations(),
           .title = path.substr(path.rfind('/') + 1)},
          draw_for_report,
          document.inputs()};
}

}  // namespace kymo
