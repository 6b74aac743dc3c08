//! Unpacks gzip and zstd, which are known by their first bytes whatever the file's name.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use crate::{Error, Result};

pub(crate) type Reader = Box<dyn Read + Send>;

const MAGIC_BYTES: u64 = 4;

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    fn of(magic: &[u8]) -> Option<Self> {
        match magic {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is any of the sixteen skippable frames, with which pzstd starts, for one.
            [0x28, 0xb5, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Some(Self::Zstd),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
        }
    }
}

/// Opens a file that may be compressed.
pub(crate) fn open_file(path: &Path) -> Result<Reader> {
    File::open(path).and_then(|file| decompress(Box::new(file))).map_err(Error::io(path))
}

pub(super) fn decompress(mut reader: Reader) -> io::Result<Reader> {
    let mut magic = Vec::new();
    reader.by_ref().take(2).read_to_end(&mut magic)?;
    // Two bytes can be a whole record, for which a pipe should not have to wait.
    if magic.get(1) == Some(&0x2a) {
        reader.by_ref().take(MAGIC_BYTES - 2).read_to_end(&mut magic)?;
    }
    let compression = Compression::of(&magic);
    let whole = Box::new(Cursor::new(magic).chain(reader));
    match compression {
        Some(compression) => decoders::open(compression, whole),
        None => Ok(whole),
    }
}

#[cfg(not(feature = "compression"))]
mod decoders {
    use super::{Compression, Reader, io};

    pub(super) fn open(compression: Compression, _: Reader) -> io::Result<Reader> {
        let name = compression.name();
        Err(io::Error::other(format!("this is {name} data, and jsonvec was built without its `compression` feature")))
    }
}

#[cfg(feature = "compression")]
mod decoders {
    use std::io::{self, BufRead, BufReader, Read};

    use flate2::bufread::GzDecoder;

    use super::{Compression, Reader};

    /// The largest window that zstd can write. Memory is taken only as the data fill it.
    const ZSTD_WINDOW_LOG: u32 = if usize::BITS == 64 { 31 } else { 30 };

    pub(super) fn open(compression: Compression, packed: Reader) -> io::Result<Reader> {
        let packed = BufReader::with_capacity(1 << 17, packed);
        let decoder: Reader = match compression {
            Compression::Gzip => Box::new(GzipMembers(Some(GzDecoder::new(packed)))),
            Compression::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
        };
        Ok(Box::new(Explained { compression, decoder }))
    }

    /// Every member of a gzip file. flate2's own reader of several refuses the zeros with which `tar` and tapes pad them.
    struct GzipMembers(Option<GzDecoder<BufReader<Reader>>>);

    impl Read for GzipMembers {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            while let Some(member) = &mut self.0 {
                let count = member.read(buffer)?;
                if count > 0 || buffer.is_empty() {
                    return Ok(count);
                }
                let has_next = skip_zeros(member.get_mut())?;
                self.0 = self.0.take().filter(|_| has_next).map(|member| GzDecoder::new(member.into_inner()));
            }
            Ok(0)
        }
    }

    /// Returns whether anything follows the zeros.
    fn skip_zeros(reader: &mut impl BufRead) -> io::Result<bool> {
        loop {
            let bytes = reader.fill_buf()?;
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            if zeros == 0 {
                return Ok(!bytes.is_empty());
            }
            reader.consume(zeros);
        }
    }

    /// Names the cause when a decoder fails.
    struct Explained {
        compression: Compression,
        decoder: Reader,
    }

    impl Read for Explained {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let name = self.compression.name();
            self.decoder.read(buffer).map_err(|error| match error.raw_os_error() {
                Some(_) => error,
                None => io::Error::other(format!("the {name} data is cut off (truncated) or damaged: {error}")),
            })
        }
    }
}
