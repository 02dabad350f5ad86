/* GPU zones for Vulkan, in C99 or C++11. Link with -lkymo-gpu -lkymo.
 *
 *     KYMO_VULKAN_SETUP(&instance_info);              once, before vkCreateInstance
 *     ...
 *     {
 *       KYMO_VULKAN_ZONE(commands, "shadows");        times the commands that are recorded in this scope
 *       vkCmdDraw(commands, ...);
 *     }
 *
 * The set-up enables Kymo's layer, which sees the submits and reads the results as they come, without waiting. So zones
 * work on any queue and recording thread, and in secondary command buffers. A command buffer that is recorded once has
 * its zones each time that it is submitted. The layer also records all that `kymo record --gpu` does.
 *
 * With KYMO_DISABLE, everything compiles to nothing.
 */
#ifndef KYMO_VULKAN_H
#define KYMO_VULKAN_H

#ifdef __cplusplus
#include "kymo.hpp"
#else
#include "kymo.h"
#endif

/* Adds the layer to a VkInstanceCreateInfo, which must be used before this thread's next set-up. It also adds a folder
 * to the environment variable VK_ADD_LAYER_PATH, so no other thread may use the environment meanwhile. If the loader
 * cannot find the layer, nothing is added, and a message in the capture says so. */
#define KYMO_VULKAN_SETUP(instance_info) KYMO_ALWAYS_(kymo_vulkan_setup(instance_info))

/* Until the end of the scope, or of the command buffer if that comes first. */
#define KYMO_VULKAN_ZONE(commands, name) KYMO_VULKAN_ZONE_(KYMO_UNIQUE_, commands, name, "")
/* The same, named at run time: by a C string, or in C++ by anything with data() and size(). */
#define KYMO_VULKAN_ZONE_DYNAMIC(commands, text) KYMO_VULKAN_ZONE_(KYMO_UNIQUE_, commands, "", text)

/* Until the matching KYMO_VULKAN_END in the same command buffer, which may be in another function. */
#define KYMO_VULKAN_BEGIN(commands, text) KYMO_AT_SITE_("", 0, "", KYMO_VULKAN_BEGIN_(commands, &kymo_site_, text))
#define KYMO_VULKAN_END(commands) KYMO_ALWAYS_(kymo_vulkan_end(commands))

#ifdef KYMO_DISABLE

#define kymo_vulkan_setup(instance_info) instance_info
#define kymo_vulkan_end(commands) commands
#define KYMO_VULKAN_BEGIN_(commands, site, text) (KYMO_CAST_(void, commands), text)
#define KYMO_VULKAN_ZONE_(variable, commands, name, text) KYMO_IGNORE_(KYMO_VULKAN_BEGIN_(commands, 0, text))

#else

#ifdef __cplusplus
extern "C" {
#endif

/* As <vulkan/vulkan.h> has them, so that this header goes with any loader of Vulkan's functions. */
struct VkInstanceCreateInfo;
struct VkCommandBuffer_T;

/* Returns 1 if the layer is enabled. */
KYMO_API_ int kymo_vulkan_setup(struct VkInstanceCreateInfo* instance_info);
/* An empty `name` means the site's. Returns `commands`. */
KYMO_API_ struct VkCommandBuffer_T* kymo_vulkan_begin(struct VkCommandBuffer_T* commands, kymo_site* site,
                                                      const char* name, size_t size);
KYMO_API_ void kymo_vulkan_end(struct VkCommandBuffer_T* commands);

#ifdef __cplusplus
}

namespace kymo_detail {
inline VkCommandBuffer_T* begin_vulkan(VkCommandBuffer_T* commands, kymo_site* site, Text name) {
  return kymo_vulkan_begin(commands, site, name.data, name.size);
}
}  // namespace kymo_detail
#define KYMO_VULKAN_BEGIN_(commands, site, text) ::kymo_detail::begin_vulkan(commands, site, text)
#else
#define KYMO_VULKAN_BEGIN_(commands, site, text) kymo_vulkan_begin(commands, site, text, KYMO_C_STRING)
#endif

KYMO_INLINE_ void kymo_vulkan_leave_(struct VkCommandBuffer_T* const* commands) {
  kymo_vulkan_end(*commands);
}

#define KYMO_VULKAN_ZONE_(variable, commands, name, text)                                         \
  KYMO_SITE_(KYMO_JOIN_(variable, _site), name, 0, 0, "");                                        \
  __attribute__((cleanup(kymo_vulkan_leave_), unused)) struct VkCommandBuffer_T* const variable = \
      KYMO_VULKAN_BEGIN_(commands, &KYMO_JOIN_(variable, _site), text)

#endif

#endif
