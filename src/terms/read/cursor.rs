//! Takes text apart from the front, for the grammars of times and numbers. What does not match is left in place.

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.as_bytes() }
    }

    #[inline(always)]
    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// Takes the next byte, if it is one of `bytes`.
    #[inline(always)]
    pub fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let (&first, rest) = self.rest.split_first().filter(|(first, _)| bytes.contains(first))?;
        self.rest = rest;
        Some(first)
    }

    /// Takes `text`, and says whether it was there.
    #[inline(always)]
    pub fn take(&mut self, text: &str) -> bool {
        self.expect(text).is_some()
    }

    /// Takes `text`, which must be there.
    #[inline(always)]
    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(text.as_bytes())?;
        Some(())
    }

    #[inline(always)]
    pub fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| test(byte)).count());
        self.rest = rest;
        taken
    }

    /// Takes from `least` to `most` digits, as many as there are, and gives their value. `most` is at most 18.
    #[inline(always)]
    pub fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let mut value = 0;
        let mut count = 0;
        while count < most
            && let Some(digit) = self.rest.get(count).filter(|byte| byte.is_ascii_digit())
        {
            value = 10 * value + i64::from(digit - b'0');
            count += 1;
        }
        if count < least {
            return None;
        }
        self.rest = &self.rest[count..];
        Some(value)
    }

    /// Takes what `read` does if it succeeds, and otherwise nothing.
    #[inline(always)]
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut copy = *self;
        let value = read(&mut copy)?;
        *self = copy;
        Some(value)
    }
}
