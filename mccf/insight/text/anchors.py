"""Model-written sentences of praise and blame. The difference between their vectors is the direction of tone."""

PAIRS = [
    ("It was excellent.", "It was terrible."),
    ("I loved it and would recommend it.", "I hated it and would not recommend it."),
    ("The staff were friendly and helpful.", "The staff were rude and unhelpful."),
    ("Everything was clean and well kept.", "Everything was dirty and worn out."),
    ("It is very good value for the money.", "It is too expensive for what you get."),
    ("It works perfectly.", "It doesn't work."),
    ("We were very pleased.", "We were very disappointed."),
    ("The service was quick.", "The service was slow and we had to wait."),
    ("It was comfortable and quiet.", "It was uncomfortable and noisy."),
    ("The food was delicious.", "The food was bland and cold."),
    ("The quality is high.", "The quality is poor."),
    ("There was plenty of room.", "It was far too small."),
    ("We had no problems at all.", "We had a lot of problems."),
    ("It couldn't have been better.", "It could have been better."),
    ("They did all that we asked.", "They didn't do what we asked."),
    ("It is easy and convenient.", "It is difficult and inconvenient."),
    ("I will come back again.", "I will never come back."),
    ("It has everything you need.", "There was not enough, and some things were missing."),
    ("A great place to be.", "Not a good place to be."),
    ("It was better than I expected.", "It was worse than I expected."),
]
