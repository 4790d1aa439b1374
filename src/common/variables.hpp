#pragma once

// The syntax of `${name}`, for job files and for SQL that goes to a target. All functions throw UsageError.

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace spile {

/// Returns the replacement of `${reference}`. `before` is the output so far, and `after` the remaining input.
using ReferenceExpander =
    std::function<std::string(std::string_view before, std::string_view reference, std::string_view after)>;

/// Removes at least one character from the start of `text`, and returns the output for what it removed. It
/// may consume a `${` that is not a reference.
using TextConsumer = std::function<std::string_view(std::string_view& text)>;

/// The TextConsumer for text in which `$${` stands for a literal `${`.
std::string_view consume_plain_text(std::string_view& text);

std::string expand_variables(std::string_view text, const ReferenceExpander& expand_reference,
                             const TextConsumer& consume_text = consume_plain_text);

/// The value of a variable that is none of `known_names`, from the environment.
std::string get_undeclared_variable(const std::string& name, std::span<const std::string> known_names);

}  // namespace spile
