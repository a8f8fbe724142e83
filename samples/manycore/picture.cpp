// Draws the mesh: a square for each core, from dark blue to yellow by its instructions, or red if it did not end well.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "files.hpp"
#include "manycore/manycore.hpp"

#ifdef MAILWARP_PNG
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb_image_write.h>
#endif

namespace samples::manycore {
namespace {

using colour = std::array<u8, 3>;

constexpr colour background{255, 255, 255};

struct mesh {
  u32 width;
  u32 height;
  std::vector<colour> squares;
  u32 scale = std::max(1U, 768 / width);

  [[nodiscard]] std::vector<colour> pixels() const {
    std::vector<colour> all;
    for (u32 y = 0; y < height * scale; ++y) {
      for (u32 x = 0; x < width * scale; ++x) {
        const std::size_t id = std::size_t{y / scale} * width + x / scale;
        const bool is_gap = scale >= 6 && (x % scale == 0 || y % scale == 0);
        all.push_back(is_gap || id >= squares.size() ? background : squares[id]);
      }
    }
    return all;
  }
};

mesh paint(const run_result& run) {
  constexpr colour idle{24, 32, 96};
  constexpr colour busy{250, 224, 48};
  constexpr colour failed{216, 32, 32};
  const u32 width = mesh_width(run.cores.size());
  mesh result{width, static_cast<u32>((run.cores.size() + width - 1) / width), {}};
  u64 most = 1;
  for (const core& each : run.cores) most = std::max(most, each.cpu.instructions);
  for (const core& each : run.cores) {
    const double share = static_cast<double>(each.cpu.instructions) / static_cast<double>(most);
    colour shade{};
    std::ranges::transform(idle, busy, shade.begin(),
                           [&](u8 from, u8 to) { return static_cast<u8>(std::lerp(from, to, share)); });
    result.squares.push_back(each.cpu.state == condition::exited && each.cpu.cause == 0 ? shade : failed);
  }
  return result;
}

void write_svg(std::ostream& file, const mesh& picture, const run_result& run) {
  file << fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" width="768">)", picture.width,
                      picture.height)
       << '\n';
  for (u32 id = 0; id < picture.squares.size(); ++id) {
    file
        << fmt::format(
               R"(<rect x="{}" y="{}" width=".95" height=".95" fill="#{:02x}"><title>core {}: {} instructions</title></rect>)",
               id % picture.width, id / picture.width, fmt::join(picture.squares[id], ""), id,
               run.cores[id].cpu.instructions)
        << '\n';
  }
  file << "</svg>\n";
}

void write_ppm(std::ostream& file, const mesh& picture, const run_result& /*run*/) {
  file << fmt::format("P6\n{} {}\n255\n", picture.width * picture.scale, picture.height * picture.scale);
  for (const colour& pixel : picture.pixels()) file << pixel[0] << pixel[1] << pixel[2];
}

#ifdef MAILWARP_PNG
void write_png(std::ostream& file, const mesh& picture, const run_result& /*run*/) {
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::ostream*>(to)->write(static_cast<char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &file, static_cast<int>(picture.width * picture.scale),
                             static_cast<int>(picture.height * picture.scale), 3, picture.pixels().data(), 0) == 0)
    throw std::bad_alloc();
}
#endif

auto writer_for(const std::string& path) {
  std::string ending = std::filesystem::path(path).extension();
  for (char& letter : ending) letter = static_cast<char>(std::tolower(static_cast<u8>(letter)));
  if (ending == ".svg") return write_svg;
  if (ending == ".ppm") return write_ppm;
  if (ending != ".png")
    throw std::invalid_argument(fmt::format("--image must end in .png, .svg or .ppm, and {} does not", path));
#ifdef MAILWARP_PNG
  return write_png;
#else
  throw std::invalid_argument("this build cannot write .png, because libstb-dev was not found; use .svg or .ppm");
#endif
}

}  // namespace

void check_picture_name(const std::string& path) { static_cast<void>(writer_for(path)); }

void draw(const run_result& run, const std::string& path) {
  write_file(path, [&](std::ostream& file) { writer_for(path)(file, paint(run), run); });
}

}  // namespace samples::manycore
