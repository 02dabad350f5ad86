// Adds options of the common value types to a CLI11 command. Each rejects a bad value with CLI::ValidationError.
#pragma once

#include <CLI/App.hpp>
#include <optional>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::cli {

constexpr const char* kAnyFile = "A capture, or another tool's trace; - is standard input";

Nanos read_time(const std::string& option, const std::string& text);

void add_time(CLI::App& command, const std::string& name, std::optional<Nanos>& time, const std::string& help);
CLI::Option* add_text(CLI::App& command, const std::string& name, std::optional<std::string>& text,
                      const std::string& kind, const std::string& help);
/// Adds an option that may be repeated, and takes one word each time.
CLI::Option* add_texts(CLI::App& command, const std::string& name, std::vector<std::string>& texts,
                       const std::string& kind, const std::string& help);
void add_symbols(CLI::App& command, std::vector<std::string>& folders);
void add_inspectors(CLI::App& command, std::vector<std::string>& files);
void add_range(CLI::App& command, std::optional<Nanos>& from, std::optional<Nanos>& to);
void check_range(const std::optional<Nanos>& from, const std::optional<Nanos>& to);
void add_count(CLI::App& command, const std::string& name, const std::function<void(size_t)>& take,
               const std::string& help);
/// Adds an option that takes one of `words`, and stores that word's index in `choice`.
void add_choice(CLI::App& command, const std::string& name, size_t& choice, const std::vector<std::string>& words,
                const std::string& help);
void add_share(CLI::App& command, const std::string& name, const std::function<void(double)>& take,
               const std::string& help);

}  // namespace kymo::cli
