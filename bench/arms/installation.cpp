#include "arms/installation.hpp"

#include "support/error.hpp"
#include "support/process.hpp"

namespace bench {
namespace {

constexpr const char* origin_file = "/share/origin.txt";

// Empty where pg_config is in a package of its own that is not installed.
std::string ask_pg_config(const std::string& installation, const std::string& option) {
    const std::string program = installation + "/bin/pg_config";
    return is_executable(program) ? trim(run_command({.arguments = {program, option}})) : "";
}

} // namespace

std::string find_installation(const std::string& given_path) {
    const std::string path = absolute_path(given_path);
    if (!exists(path))
        fail("the installation \"{}\" does not exist", given_path);
    const std::string folder = is_folder(path) ? path : parent_of(path);
    std::string installation =
        name_of(folder) == "bin" && !is_folder(folder + "/bin") ? parent_of(folder) : folder;
    for (const char* program : {"postgres", "initdb"})
        if (!is_executable(installation + "/bin/" + program))
            fail("there is no program \"{}/bin/{}\"\nName the folder that PostgreSQL is installed "
                 "in.",
                 installation, program);
    return installation;
}

void record_origin(const std::string& installation, const std::string& origin) {
    make_folders(parent_of(installation + origin_file));
    write_file(installation + origin_file, origin + '\n');
}

Build describe_build(const std::string& installation) {
    const std::string server = installation + "/bin/postgres";
    std::string fingerprint = fmt::format("{:08x}", crc32_of_file(server));
    const std::string extension = ask_pg_config(installation, "--pkglibdir") + "/pg_waltune.so";
    if (exists(extension))
        fingerprint += fmt::format("+{:08x}", crc32_of_file(extension));
    return {.version = replace_all(trim(run_command({.arguments = {server, "--version"}})),
                                   "postgres (PostgreSQL)", "PostgreSQL"),
            .origin = trim(try_read_file(installation + origin_file).value_or("")),
            .configure = ask_pg_config(installation, "--configure"),
            .cflags = ask_pg_config(installation, "--cflags"),
            .fingerprint = fingerprint};
}

} // namespace bench
