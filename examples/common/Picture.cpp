#include "common/Picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace Examples {

void save_png(const std::string& path, const std::vector<Panel>& panels) {
  constexpr std::size_t side = 512;
  constexpr std::size_t gap = 8;
  const std::size_t width = panels.size() * (side + gap) - gap;
  std::vector<std::array<unsigned char, 3>> pixels(width * side, {255, 255, 255});
  for (std::size_t p = 0; p < panels.size(); ++p) {
    const Panel& panel = panels[p];
    for (std::size_t y = 0; y < side; ++y) {
      for (std::size_t x = 0; x < side; ++x) {
        const double value = panel.values[(side - 1 - y) * panel.side / side * panel.side + x * panel.side / side];
        // The channels light up one after another, from black to white.
        const auto channel = [&](int turn) {
          return static_cast<unsigned char>(255 * std::clamp(2 * value - 0.5 * turn, 0.0, 1.0));
        };
        auto& pixel = pixels[y * width + p * (side + gap) + x];
        pixel = {channel(0), channel(1), channel(2)};
        if (panel.palette == Panel::Ice) std::swap(pixel[0], pixel[2]);
      }
    }
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = side;
  image.format = PNG_FORMAT_RGB;
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) == 0)
    throw std::runtime_error("cannot write " + path + ": " + image.message);
}

}  // namespace Examples
