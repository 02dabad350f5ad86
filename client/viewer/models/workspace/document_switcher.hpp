// The requests that give up the open document. Each first asks about unsaved data, and is carried out between frames.
#pragma once

#include "client/viewer/models/workspace/document_saver.hpp"

namespace kymo::viewer {

class DocumentSwitcher {
 public:
  enum class Answer { save, discard, cancel };

  DocumentSwitcher(DocumentHost& host, DocumentSaver& saver, Dialogs& dialogs, Notices& notices,
                   std::function<void()> wake)
      : host_(host), saver_(saver), dialogs_(dialogs), notices_(notices), wake_(std::move(wake)) {}

  void open(const std::string& path);
  void recover(const std::string& path);
  void connect(const Target& target);
  /// Launches what the launch dialog says, if its fields are right.
  void accept_launch();
  void relaunch() { connect(*host_.launched()); }
  /// Asks for a process to attach to.
  void choose_process() { dialogs_.ask(process_prompt(wanted_process_)); }
  void close();
  void quit();

  /// Answers the question about unsaved data.
  void answer(Answer answer);
  void drop_request() { next_action_ = nullptr; }

  /// The first step of each update.
  void begin_update();
  /// Carries out the pending request, unless the unsaved-data dialog or the file chooser is open. Returns true if it
  /// did. No job may be running.
  bool run_request();

  [[nodiscard]] bool has_quit() const { return has_quit_; }

 private:
  void after_asking(std::function<void()> action);

  DocumentHost& host_;
  DocumentSaver& saver_;
  Dialogs& dialogs_;
  Notices& notices_;
  std::function<void()> wake_;
  std::function<void()> next_action_;
  std::optional<int> wanted_process_;  // attached to at the next update, since that destroys its prompt
  bool has_quit_ = false;
  bool has_updated_ = false;
};

}  // namespace kymo::viewer
