"""Where files are kept, and how they are written safely.

The cache
---------
Because the cache holds ids and ratings, only its owner can open it, and a `.gitignore` keeps all of it out of git.
If the folder also holds files of yours, mccf leaves its permissions alone, and protects only its own subfolders. In
a subfolder that you share with mccf, such as `models/`, it protects only its own files, and adds their patterns to
that subfolder's `.gitignore`. On Windows the cache has its parent folder's permissions. Files that you export get
the usual permissions.
"""
