#include "arms/source.hpp"

#include "support/error.hpp"
#include "support/process.hpp"

namespace bench {
namespace {

std::string git(const std::string& checkout, const Strings& arguments) {
    Command command{.arguments = {"git", "-C", checkout}};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    return trim(run_command(command));
}

void unpack(const std::string& tarball, const std::string& folder) {
    make_folders(folder);
    run_command({.arguments = {"tar", "--extract", "--no-same-owner", "--force-local", "--file",
                               tarball, "--directory", folder}});
}

std::string export_commit(const std::string& checkout, const std::string& ref,
                          const std::string& tree) {
    if (ref.empty() && !git(checkout, {"status", "--porcelain", "--untracked-files=no"}).empty())
        fail("\"{}\" has uncommitted changes, which would be in neither arm\nGive them as a "
             "--patch, and add --ref HEAD.",
             checkout);
    git(checkout, {"rev-parse", "--git-dir"});
    std::string commit;
    try {
        commit = git(checkout, {"rev-parse", "--verify", "--short=12", "--end-of-options",
                                (ref.empty() ? "HEAD" : ref) + "^{commit}"});
    } catch (const Error&) {
        fail("\"{}\" has no branch, tag or commit \"{}\"", checkout, ref);
    }
    git(checkout, {"archive", "--output=" + tree + ".tar", commit});
    unpack(tree + ".tar", tree);
    return "commit " + commit;
}

void export_tarball(const std::string& tarball, const std::string& tree) {
    const std::string unpacked = tree + ".unpacked";
    unpack(tarball, unpacked);
    const Strings names = list_folder(unpacked);
    const std::string top = names.size() == 1 ? unpacked + '/' + names.front() : unpacked;
    if (std::rename(top.c_str(), tree.c_str()) != 0)
        fail_with_errno("could not rename \"{}\"", top);
}

// As it was before a mail program or an editor saved it. Its own encoding is the source's affair.
std::string read_patch(const std::string& path, const std::string& scratch) {
    if (path.ends_with(".gz")) {
        write_file(scratch + ".gz", read_file(path));
        run_command({.arguments = {"gzip", "--decompress", "--force", scratch + ".gz"}});
    }
    std::string text = read_file(path.ends_with(".gz") ? scratch : path);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
        text.starts_with("\xEF\xBB\xBF"))
        text = decode_text(text, path);
    if (text.substr(0, text.find('\n')).ends_with('\r'))
        text = replace_all(text, "\r\n", "\n");
    return text.ends_with('\n') ? text : text + '\n';
}

std::string first_lines(const std::string& text, size_t most) {
    Strings lines = split(text, '\n');
    if (lines.size() > most) {
        lines[most] = fmt::format("... and {} more lines", lines.size() - most);
        lines.resize(most + 1);
    }
    return quote_tail(join(lines, "\n"), most + 1);
}

} // namespace

std::string export_source(const std::string& source, const std::string& ref,
                          const std::string& tree) {
    const std::string path = absolute_path(source);
    const bool is_repository =
        exists(path + "/.git") || (exists(path + "/HEAD") && is_folder(path + "/objects"));
    if (!exists(path))
        fail("the source \"{}\" does not exist", source);
    if (!ref.empty() && !is_repository)
        fail("--ref needs a git checkout, and \"{}\" is none", source);
    if (!is_repository && exists(path + "/config.status"))
        fail("\"{}\" has been built in, and old objects would end up in the arms\nRun \"make "
             "distclean\" there.",
             source);

    std::string origin = name_of(path);
    if (is_repository)
        origin = export_commit(path, ref, tree);
    else if (is_folder(path))
        copy_tree(path, tree);
    else
        export_tarball(path, tree);
    if (!is_executable(tree + "/configure"))
        fail("\"{}\" is not PostgreSQL's source: it has no configure script", source);
    return origin;
}

Strings list_patches(const Strings& paths) {
    Strings patches;
    for (const std::string& path : paths) {
        if (!exists(path))
            fail("the patch \"{}\" does not exist", path);
        if (!is_folder(path))
            patches.push_back(path);
        for (const std::string& name : is_folder(path) ? list_folder(path) : Strings())
            if (contains(name, ".patch") || contains(name, ".diff"))
                patches.push_back(fmt::format("{}/{}", path, name));
    }
    std::erase_if(patches, [](const std::string& patch) {
        return contains(name_of(patch), "0000-cover-letter");
    });
    if (patches.empty())
        fail("there is no patch in \"{}\"", join(paths, "\", \""));
    return patches;
}

std::string apply_patch(const std::string& patch, const std::string& tree) {
    const std::string input = tree + ".patch";
    const std::string rejects = tree + ".rejects";
    write_file(input, read_patch(patch, input));
    Process process(
        {.arguments = {"patch", "--strip=1", "--forward", "--batch", "--no-backup-if-mismatch",
                       "--input=" + input, "--reject-file=" + rejects},
         .folder = tree});
    const bool applied = process.wait();
    const std::string output =
        replace_all(process.output(), " -- saving rejects to file " + rejects, "");
    if (!applied && exists(rejects))
        fail("the patch \"{}\" does not apply\n{}\nRejected:\n{}", patch, quote_tail(output, 20),
             first_lines(read_file(rejects), 60));
    if (!applied)
        fail("the patch \"{}\" does not apply\n{}", patch, first_lines(output, 20));
    return contains(output, "with fuzz")
               ? fmt::format(
                     "\"{}\" applied only with fuzz; check that its hunks are in the right places",
                     patch)
               : "";
}

} // namespace bench
