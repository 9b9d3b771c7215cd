"""`voxken serve`: HTTP, the web page and Wyoming."""
