#include "client/viewer/app/source_commands.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "client/capture/model/text.hpp"
#include "client/viewer/app/workspace.hpp"

namespace kymo::viewer {
namespace {

/// No shell sees the command, since the path comes from the capture.
Status start_editor(const std::string& command, const SourceView& view) {
  Result<std::vector<std::string>> filled = editor_arguments(command, view.file.path, view.line);
  if (!filled.ok()) return filled.error();
  std::vector<std::string>& words = *filled;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) return system_error("cannot run " + words[0], error);
  std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  return {};
}

const SourceView* shown_source(const Workspace& workspace) {
  const Document* document = workspace.document();
  return document != nullptr && document->models.source.view && document->models.source.view->error.empty()
             ? &*document->models.source.view
             : nullptr;
}

}  // namespace

Prompt locate_source_prompt(Workspace& workspace) {
  const std::string recorded = workspace.document()->models.source.view->recorded;
  const auto apply = [&workspace, recorded](const Prompt& prompt) -> std::string {
    std::error_code error;
    std::filesystem::path path = std::filesystem::absolute(prompt.text, error);
    // If the answer is a folder, look in it for the longest suffix of the recorded path.
    for (std::string_view rest = recorded; std::filesystem::is_directory(path, error) && !rest.empty();) {
      if (rest[0] != '/' && std::filesystem::is_regular_file(path / rest, error)) path /= rest;
      rest.remove_prefix(std::min(rest.find('/'), rest.size() - 1) + 1);
    }
    if (!std::filesystem::is_regular_file(path, error)) return "That is not the file, nor a folder that has it.";
    const auto [from, to] = substitution_for(recorded, path);
    workspace.preferences.substitutions[from] = to;
    return {};
  };
  return {
      .title = "Where is the source?", .hint = "the file, or a folder above it", .apply = apply, .can_browse = true};
}

Prompt symbols_prompt(Workspace& workspace) {
  const auto apply = [&workspace](const Prompt& prompt) {
    return printable(workspace.host.load_symbols(prompt.text).error().message);
  };
  return {"Load symbols", "a folder with binaries or debug files", "", std::nullopt, apply};
}

Prompt editor_prompt(Workspace& workspace) {
  const auto apply = [&workspace](const Prompt& prompt) -> std::string {
    const SourceView* view = shown_source(workspace);
    const Status status = view != nullptr ? start_editor(prompt.text, *view) : Status();
    if (status.ok()) workspace.preferences.editor = prompt.text;
    return printable(status.error().message);
  };
  const char* visual = secure_getenv("VISUAL");
  const char* editor = visual != nullptr ? visual : secure_getenv("EDITOR");
  std::string command = workspace.preferences.editor;
  if (command.empty())
    command = editor != nullptr && !std::string_view(editor).starts_with("code")
                  ? "x-terminal-emulator -e " + std::string(editor) + " +{line} {file}"
                  : "code -g {file}:{line}";
  return {"Your editor's command", "with {file} and {line}", command, std::nullopt, apply};
}

void open_in_editor(Workspace& workspace) {
  const std::string& command = workspace.preferences.editor;
  const Status status = command.empty() ? Error{} : start_editor(command, *shown_source(workspace));
  if (status.ok()) return;
  Prompt prompt = editor_prompt(workspace);
  prompt.validation_error = printable(status.error().message);
  workspace.dialogs.ask(std::move(prompt));
}

void locate_source(Workspace& workspace) {
  workspace.dialogs.ask(locate_source_prompt(workspace));
}

}  // namespace kymo::viewer
