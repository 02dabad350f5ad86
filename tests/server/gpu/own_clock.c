/* Uses every macro for tracks and GPUs, as C99 and as C++11. Its device counts microseconds in 32 bits. */
#include <kymo/opengl.h>
#include <kymo/vulkan.h>
#include <unistd.h>

struct VkCommandBuffer_T;
struct VkInstanceCreateInfo;

static uint64_t device_ticks(void) {
  const int64_t microseconds = kymo_now() / 1000;
  return 0xffffffffU & (0U + microseconds);
}

static void* find_nothing(const char* name) {
  (void)name;
  return 0;
}

static void without_a_gpu(struct VkCommandBuffer_T* commands) {
  KYMO_OPENGL_SETUP(find_nothing);
  KYMO_OPENGL_BEGIN("begun");
  KYMO_VULKAN_BEGIN(commands, "begun");
  {
    KYMO_OPENGL_ZONE("fixed");
    KYMO_OPENGL_ZONE_DYNAMIC("dynamic");
    KYMO_VULKAN_ZONE(commands, "fixed");
    KYMO_VULKAN_ZONE_DYNAMIC(commands, "dynamic");
  }
  KYMO_VULKAN_END(commands);
  KYMO_OPENGL_END();
  KYMO_OPENGL_FINISH();
}

int main(void) {
  kymo_track track;
  int frame = 0;
  kymo_track_create(&track, "copier", KYMO_TRACK_GPU, 1000, 32);
  KYMO_FRAME("frame");
  for (frame = 0; frame < 3; ++frame) {
    const int64_t before = kymo_now();
    const uint64_t ticks = device_ticks();
    uint64_t submission = 0;
    uint64_t begin = 0;
    kymo_track_calibrate(&track, ticks, before - 1000, kymo_now());
    {
      KYMO_ZONE("step");
      submission = kymo_track_submit(&track);
      begin = device_ticks() + 100;
      {
        KYMO_GPU_WAIT("wait");
        usleep(21000);
      }
    }
    { KYMO_PRESENT_WAIT("show"); }
    KYMO_TRACK_ZONE_DYNAMIC(&track, "part", begin + 1000, begin + 3000, submission);
    KYMO_TRACK_ZONE(&track, "copy", begin, begin + 20000, submission);
    KYMO_FRAME("frame");
  }
  kymo_track_complete(&track, kymo_now());
  if (frame == 0) {
    struct VkInstanceCreateInfo* info = 0;
    KYMO_VULKAN_SETUP(info);
    without_a_gpu(0);
  }
  return 0;
}
