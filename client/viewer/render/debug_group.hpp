// Names the OpenGL commands of a scope. With --gpu, Kymo shows them as a GPU zone.
#pragma once

#include <glad/gl.h>

namespace kymo::viewer {

class DebugGroup {
 public:
  explicit DebugGroup(const char* name) {
    if (GLAD_GL_KHR_debug != 0) glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
  }
  ~DebugGroup() {
    if (GLAD_GL_KHR_debug != 0) glPopDebugGroup();
  }
  DebugGroup(const DebugGroup&) = delete;
  DebugGroup& operator=(const DebugGroup&) = delete;
};

}  // namespace kymo::viewer
