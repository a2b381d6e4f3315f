doppio_folder(recognizer LIBRARIES nlohmann_json::nlohmann_json)
