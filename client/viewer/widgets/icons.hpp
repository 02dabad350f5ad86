// Glyphs of Font Awesome 4, which the regular, strong and small fonts include.
#pragma once

#include "client/namespaces.hpp"

namespace kymo::viewer::icon {

constexpr const char* kAdd = "\uf067";
constexpr const char* kAll = "\uf07e";
constexpr const char* kBack = "\uf060";
constexpr const char* kBookmark = "\uf02e";
constexpr const char* kBringBack = "\uf090";
constexpr const char* kCheck = "\uf00c";
constexpr const char* kClose = "\uf00d";
constexpr const char* kCode = "\uf0ae";
constexpr const char* kCollapsed = "\uf0da";
constexpr const char* kData = "\uf080";
constexpr const char* kDelete = "\uf014";
constexpr const char* kEdit = "\uf040";
constexpr const char* kExpanded = "\uf0d7";
constexpr const char* kFile = "\uf016";
constexpr const char* kFind = "\uf002";
constexpr const char* kFolder = "\uf07b";
constexpr const char* kFollow = "\uf051";
constexpr const char* kForward = "\uf061";
constexpr const char* kIdle = "\uf070";
constexpr const char* kMaximize = "\uf065";
constexpr const char* kMessages = "\uf075";
constexpr const char* kMinimize = "\uf066";
constexpr const char* kNewWindow = "\uf08e";
constexpr const char* kNext = "\uf078";
constexpr const char* kOpen = "\uf07c";
constexpr const char* kPause = "\uf04c";
constexpr const char* kPin = "\uf08d";
constexpr const char* kPrevious = "\uf077";
constexpr const char* kRelaunch = "\uf01e";
constexpr const char* kSave = "\uf0c7";
constexpr const char* kSelection = "\uf05b";
constexpr const char* kSlowest = "\uf0e7";
constexpr const char* kSnap = "\uf076";
constexpr const char* kStop = "\uf04d";
constexpr const char* kTaller = "\uf0d8";
constexpr const char* kUp = "\uf062";
constexpr const char* kWarning = "\uf071";
constexpr const char* kZoomIn = "\uf00e";
constexpr const char* kZoomOut = "\uf010";

}  // namespace kymo::viewer::icon
