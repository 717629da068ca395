//! Where a command may write. That is settled before its search, so no answer is lost at the end.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::status::Failure;

/// Refuses an output that would replace one of the `inputs` or another output, or cannot be written.
pub fn check_destinations<'a>(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    outputs: impl IntoIterator<Item = Option<&'a Path>>,
) -> Result<(), Failure> {
    let outputs: Vec<&Path> = outputs.into_iter().flatten().collect();
    let replaced: Vec<_> = outputs.iter().filter_map(|&output| Some((identity(output)?, output))).collect();
    for input in inputs.into_iter().take_while(|_| !replaced.is_empty()) {
        let (input, same) = (input.as_ref(), identity(input.as_ref()));
        if let Some((_, output)) = replaced.iter().find(|(file, _)| Some(*file) == same) {
            return Err(cannot_write(output, format_args!("it would replace the input {}", input.display())));
        }
    }
    let mut taken = HashSet::new();
    for output in outputs {
        if let Destination::File(path) =
            Destination::of(output).map_err(|cause| cannot_write(output, cause))?
        {
            beside(&path).map_err(|cause| cannot_write(output, cause))?;
            if !taken.insert(path) {
                return Err(cannot_write(output, "another output goes there too"));
            }
        }
    }
    Ok(())
}

/// What tells one regular file from another, whatever names and links it has.
fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
}

pub fn cannot_write(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Usage(format!("cannot write {}: {cause}", path.display()))
}

pub enum Destination {
    /// A file to make or to replace, by its name without links.
    File(PathBuf),
    /// A device, a pipe or a link to nothing has no earlier content to keep, and is written through.
    Stream,
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Destination> {
        match (path.metadata(), path.parent(), path.file_name()) {
            (Ok(earlier), ..) if earlier.is_file() => {
                // Renaming would get round the file's own protection.
                File::options().write(true).open(path)?;
                Ok(Destination::File(path.canonicalize()?))
            }
            (Ok(earlier), ..) if earlier.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            _ if path.symlink_metadata().is_ok() => Ok(Destination::Stream),
            (_, Some(folder), Some(name)) if !path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                Ok(Destination::File(Path::new(".").join(folder).canonicalize()?.join(name)))
            }
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

/// A new temporary file in the folder of `path`.
pub fn beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |name| File::create_new(name))
}
