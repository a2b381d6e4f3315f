find_package(nlohmann_json REQUIRED)
doppio_folder(recognizer LIBRARIES nlohmann_json::nlohmann_json)
