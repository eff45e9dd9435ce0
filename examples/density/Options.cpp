#include "density/Options.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <filesystem>
#include <iostream>

namespace Density {

std::optional<Options> parse_options(int argc, char** argv, bool prints) {
  Options options;
  std::string op = "deterministic";
  std::string strategy = "auto";
  CLI::App app("Deposits particles on a periodic cube of many boxes, and prints fingerprints of the results.",
               "samesum-density");
  app.option_defaults()->always_capture_default();
  auto* file = app.add_option("--particles", options.particles,
                              "A file in AMReX's ASCII format, in place of generated particles");
  app.add_option("--count", options.count, "How many clustered particles to generate")
      ->check(CLI::Range(0, 100000000))
      ->excludes(file);
  app.add_option("--cells", options.cells, "Cells along each side of the domain")->check(CLI::Range(1, 512));
  app.add_option("--size", options.size,
                 "The length of the domain's sides (default: 1, or for a file the least power of 2 that holds it)");
  app.add_option("--origin", options.origin, "The low end of the domain's sides");
  app.add_option("--box", options.box, "The most cells along a side of a box")->check(CLI::Range(1, 1 << 30));
  app.add_option("--op", op, "deterministic or atomic");
  app.add_option("--strategy", strategy, "auto, coloring or gather_sort");
  app.add_option("--shuffle", options.shuffle, "A seed for the particles' order; 0 keeps it");
  app.add_option("--save", options.save, "Write the density to this file, as raw doubles with x fastest");
  app.add_option("--compare", options.compare, "Count the cells that differ from a file that --save wrote");
  app.add_option("--png", options.png, "Draw the density, beside the differences that --compare finds");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    if (prints) std::cout << app.help();
    return std::nullopt;
  }
  if (!std::isfinite(options.origin + options.size.value_or(1)) || options.size.value_or(1) <= 0)
    throw std::runtime_error("--size must be positive, and the domain's ends finite");
  for (const std::string& output : {options.save, options.png})
    if (std::error_code missing; std::filesystem::equivalent(output, options.particles, missing))
      throw std::runtime_error("the output " + output + " would overwrite the particles; give it another name");
  options.op = SameSum::parse_op(op);
  options.strategy = SameSum::parse_strategy(strategy);
  return options;
}

}  // namespace Density
