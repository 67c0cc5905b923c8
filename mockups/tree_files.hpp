// Trees on disk: one JSON object from path to body, or DMTF's folders of index.json files.
#pragma once

#include <string>

#include "mockups/tree.hpp"

namespace rh::mock {

json::Value load_json(const std::string& file);
Tree load_tree(const std::string& file_or_folder);
// Leaves out what that layout cannot hold: failed requests, and paths with a query.
void write_folders(const Tree& tree, const std::string& folder);

}  // namespace rh::mock
