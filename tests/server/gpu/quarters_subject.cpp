// kymo-quarters: draws the frames of quarters.hpp in a window, and resizes it on the way. With OpenGL, it swaps with
// state that would spoil a careless picture, and prints that state after each swap.
//
//   vulkan | egl | embedded   instead of OpenGL through GLX; `embedded` is OpenGL ES through EGL
//   srgb                      an sRGB window or swapchain
//   multisampled              a window with four samples a pixel
//   pair                      swaps a second window too
//   abrupt                    with Vulkan, exits without destroying anything
#include <glad/gl.h>
#include <vulkan/vulkan.h>
// GLFW declares its Vulkan functions only after Vulkan's header.
#include <GLFW/glfw3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <utility>

#include "tests/server/gpu/quarters.hpp"
#include "tests/server/gpu/subject_options.hpp"

namespace kymo::test {
namespace {

WindowSize size_in(int frame) {
  return frame < kFirstResizedFrame ? kWideWindow : kTallWindow;
}

GLFWwindow* open_window() {
  GLFWwindow* window = glfwCreateWindow(kWideWindow.width, kWideWindow.height, "quarters", nullptr, nullptr);
  require(window != nullptr, "opening a window");
  return window;
}

void resize(GLFWwindow* window) {
  glfwSetWindowSize(window, kTallWindow.width, kTallWindow.height);
  for (int width = 0; width != kTallWindow.width; glfwPollEvents()) glfwGetFramebufferSize(window, &width, nullptr);
}

GLint integer_of(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

void clear_quarters(int frame, bool encodes) {
  const WindowSize size = size_in(frame);
  const auto level = [&](uint8_t byte) {
    const float shown = static_cast<float>(byte) / 255;
    return encodes ? std::pow((shown + 0.055F) / 1.055F, 2.4F) : shown;
  };
  glViewport(0, 0, size.width, size.height);
  for (int quarter = 0; quarter < 4; ++quarter) {
    const std::array<uint8_t, 3> color = quarter_color(frame, quarter);
    glScissor(quarter % 2 * size.width / 2, (1 - quarter / 2) * size.height / 2, size.width / 2 + 1, size.height / 2);
    glClearColor(level(color[0]), level(color[1]), level(color[2]), 1);
    glClear(GL_COLOR_BUFFER_BIT);
  }
}

/// `bound` has the names that must still be bound, which are the driver's choice.
void print_state(bool is_embedded, const std::array<GLuint, 4>& bound) {
  constexpr std::array<GLenum, 4> kBindings{GL_READ_FRAMEBUFFER_BINDING, GL_DRAW_FRAMEBUFFER_BINDING,
                                            GL_RENDERBUFFER_BINDING, GL_PIXEL_PACK_BUFFER_BINDING};
  for (size_t index = 0; index < bound.size(); ++index)
    require(static_cast<GLuint>(integer_of(kBindings[index])) == bound[index], "keeping a binding");
  for (const GLenum name : std::initializer_list<GLenum>{GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS,
                                                         GL_PACK_SKIP_PIXELS, GL_SCISSOR_TEST, GL_RASTERIZER_DISCARD})
    std::printf("%d ", integer_of(name));
  if (!is_embedded) std::printf("%d %d ", glIsEnabled(GL_FRAMEBUFFER_SRGB), glIsEnabledi(GL_SCISSOR_TEST, 1));
  glBindFramebuffer(GL_FRAMEBUFFER, 0);
  const GLenum first_error = glGetError();
  std::printf("reads %x, errors %x %x\n", integer_of(GL_READ_BUFFER), first_error, glGetError());
}

void draw_with_opengl(const SubjectOptions& options) {
  const bool is_embedded = options.has("embedded");
  const bool is_srgb = options.has("srgb");
  glfwWindowHint(GLFW_CLIENT_API, is_embedded ? GLFW_OPENGL_ES_API : GLFW_OPENGL_API);
  if (is_embedded || options.has("egl")) glfwWindowHint(GLFW_CONTEXT_CREATION_API, GLFW_EGL_CONTEXT_API);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, is_embedded ? 0 : 3);
  glfwWindowHint(GLFW_SRGB_CAPABLE, is_srgb ? 1 : 0);
  glfwWindowHint(GLFW_SAMPLES, options.has("multisampled") ? 4 : 0);
  GLFWwindow* window = open_window();
  GLFWwindow* second = options.has("pair") ? open_window() : nullptr;
  glfwMakeContextCurrent(window);
  require(gladLoadGL(glfwGetProcAddress) != 0, "loading OpenGL");
  require((integer_of(GL_SAMPLES) > 1) == options.has("multisampled"), "getting the samples that were asked for");

  std::array<GLuint, 2> framebuffers{};
  GLuint renderbuffer = 0;
  GLuint buffer = 0;
  glGenFramebuffers(2, framebuffers.data());
  glGenRenderbuffers(1, &renderbuffer);
  glGenBuffers(1, &buffer);
  glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
  glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
  for (const GLenum name : {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS})
    glPixelStorei(name, 8);
  glReadBuffer(GL_NONE);
  glEnable(GL_SCISSOR_TEST);
  if (!is_embedded) glDisablei(GL_SCISSOR_TEST, 1);
  if (is_srgb && !is_embedded) glEnable(GL_FRAMEBUFFER_SRGB);

  for (int frame = 0; frame < kQuarterFrames; ++frame) {
    glDisable(GL_RASTERIZER_DISCARD);
    clear_quarters(frame, is_srgb);
    glEnable(GL_RASTERIZER_DISCARD);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffers[0]);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffers[1]);
    // This error must be there after the swap, and the other frames must have none.
    if (frame == 3) glEnable(0);
    // A driver takes up the new size at a swap.
    if (frame + 1 == kFirstResizedFrame) resize(window);
    glfwSwapBuffers(window);
    print_state(is_embedded, {framebuffers[0], framebuffers[1], renderbuffer, buffer});
    glFinish();
    if (second == nullptr) continue;
    glfwMakeContextCurrent(second);
    glfwSwapBuffers(second);
    glfwMakeContextCurrent(window);
  }
}

void must(VkResult result) {
  require(result == VK_SUCCESS, "a call of Vulkan");
}

/// Fills a swapchain's images from a buffer.
class VulkanWindow {
 public:
  explicit VulkanWindow(bool is_srgb) : format_(is_srgb ? VK_FORMAT_B8G8R8A8_SRGB : VK_FORMAT_B8G8R8A8_UNORM) {
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    window_ = open_window();
    VkInstanceCreateInfo instance{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    instance.ppEnabledExtensionNames = glfwGetRequiredInstanceExtensions(&instance.enabledExtensionCount);
    must(vkCreateInstance(&instance, nullptr, &instance_));
    must(glfwCreateWindowSurface(instance_, window_, nullptr, &surface_));
    create_device();
    create_buffer();
    create_swapchain(kWideWindow);
  }

  ~VulkanWindow() {
    vkDestroySwapchainKHR(device_, swapchain_, nullptr);
    for (VkSemaphore semaphore : {acquired_, drawn_}) vkDestroySemaphore(device_, semaphore, nullptr);
    vkDestroyCommandPool(device_, pool_, nullptr);
    vkDestroyBuffer(device_, buffer_, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
    vkDestroyDevice(device_, nullptr);
    vkDestroySurfaceKHR(instance_, surface_, nullptr);
    vkDestroyInstance(instance_, nullptr);
  }

  void draw(int frame) {
    const WindowSize size = size_in(frame);
    if (frame == kFirstResizedFrame) {
      resize(window_);
      create_swapchain(size);
    }
    for (int pixel = 0; pixel < size.width * size.height; ++pixel) {
      const int quarter = pixel / size.width * 2 / size.height * 2 + pixel % size.width * 2 / size.width;
      const std::array<uint8_t, 3> color = quarter_color(frame, quarter);
      pixels_[pixel] = {color[2], color[1], color[0], 255};
    }
    uint32_t index = 0;
    must(vkAcquireNextImageKHR(device_, swapchain_, UINT64_MAX, acquired_, VK_NULL_HANDLE, &index));
    record_fill(images_[index], size);
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkSubmitInfo submit{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 1, &acquired_, &stage, 1, &commands_, 1, &drawn_};
    must(vkQueueSubmit(queue_, 1, &submit, VK_NULL_HANDLE));
    const VkPresentInfoKHR present{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 1, &drawn_, 1, &swapchain_, &index};
    must(vkQueuePresentKHR(queue_, &present));
    must(vkQueueWaitIdle(queue_));
  }

 private:
  void create_device() {
    uint32_t count = 1;
    vkEnumeratePhysicalDevices(instance_, &count, &gpu_);
    require(count == 1, "finding a device");
    const float priority = 1;
    const char* extension = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    const VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkDeviceCreateInfo device{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                    .queueCreateInfoCount = 1,
                                    .pQueueCreateInfos = &queues,
                                    .enabledExtensionCount = 1,
                                    .ppEnabledExtensionNames = &extension};
    must(vkCreateDevice(gpu_, &device, nullptr, &device_));
    vkGetDeviceQueue(device_, 0, 0, &queue_);
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    must(vkCreateCommandPool(device_, &pool, nullptr, &pool_));
    const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                               VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    must(vkAllocateCommandBuffers(device_, &commands, &commands_));
    const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    for (VkSemaphore* each : {&acquired_, &drawn_}) must(vkCreateSemaphore(device_, &semaphore, nullptr, each));
  }

  void create_buffer() {
    const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                    .size = VkDeviceSize{4} * kWideWindow.width * kWideWindow.height,
                                    .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT};
    must(vkCreateBuffer(device_, &buffer, nullptr, &buffer_));
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device_, buffer_, &needs);
    VkPhysicalDeviceMemoryProperties kinds{};
    vkGetPhysicalDeviceMemoryProperties(gpu_, &kinds);
    VkMemoryAllocateInfo memory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size};
    uint32_t& kind = memory.memoryTypeIndex;
    while ((needs.memoryTypeBits >> kind & 1U) == 0 ||
           (kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0)
      require(++kind < kinds.memoryTypeCount, "finding memory");
    must(vkAllocateMemory(device_, &memory, nullptr, &memory_));
    must(vkBindBufferMemory(device_, buffer_, memory_, 0));
    void* mapped = nullptr;
    must(vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, &mapped));
    pixels_ = static_cast<std::array<uint8_t, 4>*>(mapped);
  }

  void create_swapchain(WindowSize size) {
    VkSurfaceCapabilitiesKHR surface{};
    must(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu_, surface_, &surface));
    const VkSwapchainCreateInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = surface_,
        .minImageCount = surface.minImageCount,
        .imageFormat = format_,
        .imageExtent = {static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height)},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .preTransform = surface.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
        .oldSwapchain = swapchain_};
    must(vkCreateSwapchainKHR(device_, &info, nullptr, &swapchain_));
    vkDestroySwapchainKHR(device_, info.oldSwapchain, nullptr);
    uint32_t count = 0;
    must(vkGetSwapchainImagesKHR(device_, swapchain_, &count, nullptr));
    images_.resize(count);
    must(vkGetSwapchainImagesKHR(device_, swapchain_, &count, images_.data()));
  }

  void record_fill(VkImage image, WindowSize size) const {
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    must(vkBeginCommandBuffer(commands_, &begin));
    VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                 .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                 .newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                                 .image = image,
                                 .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0,
                         nullptr, 1, &barrier);
    const VkBufferImageCopy copy{
        .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
        .imageExtent = {static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height), 1}};
    vkCmdCopyBufferToImage(commands_, buffer_, image, barrier.newLayout, 1, &copy);
    barrier.srcAccessMask = std::exchange(barrier.dstAccessMask, 0);
    barrier.oldLayout = std::exchange(barrier.newLayout, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, nullptr,
                         0, nullptr, 1, &barrier);
    must(vkEndCommandBuffer(commands_));
  }

  VkFormat format_;
  GLFWwindow* window_ = nullptr;
  VkInstance instance_{};
  VkSurfaceKHR surface_{};
  VkPhysicalDevice gpu_{};
  VkDevice device_{};
  VkQueue queue_{};
  VkCommandPool pool_{};
  VkCommandBuffer commands_{};
  VkSemaphore acquired_{};
  VkSemaphore drawn_{};
  VkBuffer buffer_{};
  VkDeviceMemory memory_{};
  std::array<uint8_t, 4>* pixels_ = nullptr;
  VkSwapchainKHR swapchain_{};
  std::vector<VkImage> images_;
};

/// Exits with the window open, after a child has done the same.
void fork_and_exit() {
  if (fork() != 0) wait(nullptr);
  std::exit(0);
}

}  // namespace
}  // namespace kymo::test

int main(int count, char** words) {
  using namespace kymo::test;
  const SubjectOptions options{{words + 1, words + count}};
  require(glfwInit() != 0, "glfwInit");
  if (options.has("vulkan")) {
    VulkanWindow window(options.has("srgb"));
    for (int frame = 0; frame < kQuarterFrames; ++frame) window.draw(frame);
    if (options.has("abrupt")) fork_and_exit();
  } else {
    draw_with_opengl(options);
  }
  glfwTerminate();
}
