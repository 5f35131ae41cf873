// Grading that leaves files behind: a failure's inputs, and a whole class's spreadsheet.
#pragma once

#include <filesystem>

#include "node/lab/grade/child.hpp"
#include "node/lab/grade/grade.hpp"

namespace raa::lab {

// Writes node-0.jsonl and so on, and removes such files of an earlier failure. Returns whether it wrote any.
bool save_inputs(const Grade& grade, const std::filesystem::path& directory);

struct Class {
    std::filesystem::path submissions;
    std::filesystem::path sheet;
    std::optional<std::string> saved_inputs;
};

// `judge` is given each submission's folder.
void mark_class(const Class& where, const std::function<Grade(const std::string& folder)>& judge);

}  // namespace raa::lab
